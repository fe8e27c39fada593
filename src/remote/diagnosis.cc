#include "remote/diagnosis.h"

#include <fmt/core.h>
#include <gnu/libc-version.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstring>

#include "error/error.h"
#include "remote/subprocess.h"
#include "remote/survey.h"

namespace wg::remote {
namespace {

// Longer than the three seconds after which Linux gives up on an absent neighbour.
constexpr int kConnectSeconds = 5;
constexpr int kSshSeconds = 60;

bool is_numeric(std::string_view host) {
  return host.find(':') != host.npos || host.find_first_not_of("0123456789.") == host.npos;
}

// What the user's ssh config makes of a host.
struct SshSettings {
  bool is_installed = false;
  std::string host;
  uint16_t port = 22;
  bool has_proxy = false;

  static SshSettings of(const std::string& login, const std::string& host) {
    const Captured shown = capture({"ssh", "-G", "--", login}, "", kSshSeconds);
    SshSettings settings{.is_installed = shown.status != 127, .host = host};
    for (const std::string_view line : lines_of(shown.output)) {
      const std::vector<std::string_view> fields = fields_of(line);
      if (fields.size() < 2) continue;
      if (fields[0] == "hostname") settings.host = fields[1];
      if (fields[0] == "port") settings.port = *Endpoint::parse(":" + std::string(fields[1])).port;
      settings.has_proxy |= fields[0] == "proxyjump" || fields[0] == "proxycommand";
    }
    return settings;
  }
};

class Diagnosis {
 public:
  Diagnosis(std::string login, Endpoint target, Checkup& checkup)
      : target_(std::move(target)),
        login_(std::move(login)),
        checkup_(checkup),
        ssh_(SshSettings::of(login_, target_.host)) {}

  void of_ssh() {
    if (!ssh_.is_installed) {
      return checkup_.problem("ssh is not installed here", "sudo apt install openssh-client");
    }
    if (!ssh_.has_proxy) {
      if (!find_addresses(ssh_.host)) return;
      const int error = connect(ssh_.port).error;
      if (error != 0) return explain_no_ssh(error);
    }
    if (!log_in()) return checkup_.problem(login_failure_, login_fix());
    check_system();
    for (const Listener& each : survey_->listeners) {
      if (each.is_debug_server()) checkup_.ok(listens(each));
    }
  }

  void of_port(const Handshake& handshake) {
    if (!find_addresses(target_.host)) return;
    const Attempt attempt = connect(*target_.port);
    if (attempt.socket) return greet(attempt.socket.get(), handshake);
    const int error = attempt.error;
    const bool is_here = is_loopback(address_) || is_wildcard(address_);
    if (is_here) {
      survey_ = Survey::of_this_machine();
    } else if (ssh_.has_proxy && log_in() && error != ECONNREFUSED) {
      return checkup_.problem(
          fmt::format("no route to {} but ssh's, which goes through another machine ({})",
                      target_.host, std::strerror(error)),
          use_tunnel(*target_.port));
    } else if (!ssh_.has_proxy) {
      const int ssh_error = *target_.port == ssh_.port ? error : connect(ssh_.port).error;
      if (ssh_error == 0 && !log_in()) checkup_.note(login_failure_, login_fix());
      const bool host_answers = ssh_error == 0 || ssh_error == ECONNREFUSED;
      if (!host_answers && error != ECONNREFUSED) return explain_silence(error);
    } else if (!survey_) {
      checkup_.note(login_failure_, login_fix());
      if (error != ECONNREFUSED) return explain_silence(error);
    }
    explain_closed_port(error, is_here);
  }

 private:
  bool find_addresses(const std::string& name) {
    const Resolution found = resolve(name);
    addresses_ = found.addresses;
    if (addresses_.empty()) {
      const std::string fact = fmt::format("name not found: {} ({})", name, found.error);
      if (target_.port && (ssh_.has_proxy || strcasecmp(ssh_.host.c_str(), name.c_str()) != 0)) {
        const std::string directly =
            fmt::format("say `target remote {}`, or ", Endpoint{ssh_.host, target_.port}.text());
        checkup_.problem(fact + "\nOnly your ssh config knows that name, and gdb does not read it.",
                         (ssh_.has_proxy ? "" : directly) + use_tunnel(*target_.port));
      } else {
        checkup_.problem(fact,
                         "check the spelling, give the full name or the address, or join the VPN "
                         "that knows it");
      }
      return false;
    }
    if (!is_numeric(name)) checkup_.ok(fmt::format("{} is {}", name, addresses_[0]));
    return true;
  }

  // A name may have several addresses. The one that gets furthest counts.
  Attempt connect(uint16_t port) {
    int error = 0;
    for (const std::string& address : addresses_) {
      Attempt attempt = connect_to(address, port, kConnectSeconds);
      if (attempt.socket) return attempt;
      if (error == 0 || (attempt.error == ECONNREFUSED && error != ECONNREFUSED)) {
        error = attempt.error;
        if (address_.empty() || error == ECONNREFUSED) address_ = address;
      }
    }
    return {.error = error};
  }

  bool log_in() {
    const Captured asked =
        capture({"ssh", "-T", "-o", "BatchMode=yes", "-o", "RemoteCommand=none", "-o",
                 "ClearAllForwardings=yes", "-o", "ConnectTimeout=20", "--", login_, "sh"},
                Survey::script(), kSshSeconds);
    if (asked.status == 0) {
      survey_ = Survey::parse(asked.output);
      checkup_.ok(fmt::format("ssh to {} works", login_));
      return true;
    }
    const std::vector<std::string_view> said = lines_of(asked.errors);
    login_failure_ = fmt::format("ssh could not log in to {} by itself: {}", login_,
                                 said.empty() ? "no answer" : said.back());
    return false;
  }

  [[nodiscard]] std::string login_fix() const {
    if (login_failure_.find("Host key") != std::string::npos) {
      return fmt::format("run `ssh {}` once, and check the host key that it shows", login_);
    }
    if (login_failure_.find("Permission denied") == std::string::npos) {
      return fmt::format("`ssh -v {}` shows how far it gets", login_);
    }
    return fmt::format(
        "give the right USER@HOST, and install your key with `ssh-copy-id {}`.\n"
        "A password will do for --remote, which can ask for it.",
        login_);
  }

  void check_system() {
    if (survey_->system != "Linux x86_64" || survey_->libc.empty()) {
      return checkup_.problem(fmt::format("{} runs {}{}", target_.host, survey_->system,
                                          survey_->libc.empty() ? " without glibc" : ""),
                              "use a machine with Linux and glibc on x86-64");
    }
    const std::string fact =
        fmt::format("{} runs Linux on x86-64, with glibc {}", target_.host, survey_->libc);
    if (strverscmp(survey_->libc.c_str(), gnu_get_libc_version()) >= 0) return checkup_.ok(fact);
    checkup_.note(fmt::format("{}. What is built here, with {}, may not start there.", fact,
                              gnu_get_libc_version()),
                  "build Warpglass and the program on the older system");
  }

  void greet(int socket, const Handshake& handshake) {
    send(socket, handshake.question.data(), handshake.question.size(), MSG_NOSIGNAL);
    std::string answer(handshake.answer.size(), '\0');
    pollfd readable{socket, POLLIN};
    const bool has_news = poll(&readable, 1, kConnectSeconds * 1000) > 0;
    const bool has_closed = has_news && recv(socket, answer.data(), answer.size(), 0) <= 0;
    if (answer == handshake.answer) {
      return checkup_.ok(fmt::format("warpglass serve answers at {}", target_.text()));
    }
    if (has_closed) {
      return checkup_.problem(
          fmt::format("{} takes a connection, and closes it at once", target_.text()),
          "if it is an ssh tunnel, start `warpglass serve` at the port that the tunnel leads to");
    }
    checkup_.problem(
        fmt::format("{} is open, but what listens there is not warpglass serve", target_.text()),
        "name the port that `warpglass serve` printed. gdbserver and cuda-gdbserver\n"
        "cannot take its place.");
  }

  void explain_no_ssh(int error) {
    if (error != ECONNREFUSED) return explain_silence(error);
    checkup_.problem(
        fmt::format("nothing is listening on ssh's port, {}, of {}", ssh_.port, target_.host),
        "start sshd there (sudo apt install openssh-server), or set Port in ~/.ssh/config");
  }

  // Not even ssh's port answers.
  void explain_silence(int error) {
    if (error == ETIMEDOUT) {
      return checkup_.problem(
          fmt::format("no answer from {} in {} seconds, even on ssh's port. It is off, or a "
                      "firewall drops everything.",
                      target_.host, kConnectSeconds),
          "check that it is on, and whether it takes a VPN or a jump host to reach it");
    }
    checkup_.problem(
        fmt::format("no route to {} ({}), not even for ssh", target_.host, std::strerror(error)),
        error == ENETUNREACH
            ? fmt::format("join that network or its VPN; `ip route get {}` shows the way taken",
                          address_)
            : "check the address, that the machine is on, and that you are on its network or VPN");
  }

  // The host is up.
  void explain_closed_port(int error, bool is_here) {
    const uint16_t port = *target_.port;
    const std::vector<Listener> none;
    const Listener* reachable = nullptr;
    const Listener* hidden = nullptr;
    std::vector<const Listener*> elsewhere;
    for (const Listener& each : survey_ ? survey_->listeners : none) {
      const bool takes_us = each.at.host == address_ || each.at.host == "::" ||
                            (each.at.host == "0.0.0.0" && address_.find(':') == std::string::npos);
      if (each.at.port == port) (takes_us ? reachable : hidden) = &each;
      if (each.at.port != port && each.is_debug_server()) elsewhere.push_back(&each);
    }
    if (reachable != nullptr) checkup_.ok(listens(*reachable));
    if (error != ECONNREFUSED || reachable != nullptr) blame_firewall(error);
    if (reachable != nullptr) return;
    if (hidden != nullptr) {
      return checkup_.problem(
          fmt::format(
              "{}, which is {}", listens(*hidden),
              is_loopback(hidden->at.host) && !is_here ? "loopback only" : "another address"),
          reach(*hidden, is_here));
    }
    for (const Listener* each : elsewhere) {
      checkup_.problem(
          fmt::format("a server is on another port: {}, not on port {}", listens(*each), port),
          reach(*each, is_here));
    }
    if (!elsewhere.empty() || (!survey_ && error != ECONNREFUSED)) return;
    checkup_.problem(
        fmt::format("nothing is listening on port {} of {}{}", port, target_.host,
                    survey_ ? "" : ", as far as can be told without ssh"),
        is_here ? fmt::format("start `warpglass serve :{} PROGRAM`, or open the ssh tunnel that "
                              "it printed",
                              port)
                : fmt::format("start `warpglass serve :{} PROGRAM` there, and {}", port,
                              use_tunnel(port)));
  }

  void blame_firewall(int error) {
    const std::string control = survey_ ? "ssh works" : "the host answers on ssh's port";
    checkup_.problem(
        error == ETIMEDOUT
            ? fmt::format("a firewall drops connections to port {} (no answer in {} seconds), "
                          "while {}",
                          *target_.port, kConnectSeconds, control)
            : fmt::format("a firewall rejects port {} ({}), while {}", *target_.port,
                          std::strerror(error), control),
        use_tunnel(*target_.port) + opening_command());
  }

  // For this machine alone, since the port has no login.
  [[nodiscard]] std::string opening_command() const {
    if (!survey_ || survey_->client.empty() || survey_->firewall.empty()) return "";
    const bool is_ipv6 = survey_->client.find(':') != std::string::npos;
    const std::string& tool = survey_->firewall;
    const char* command =
        tool == "firewall-cmd"
            ? "firewall-cmd --add-rich-rule='rule family=ipv{3} source address={0} port port={1} "
              "protocol=tcp accept'"
        : tool == "ufw" ? "ufw allow from {0} to any port {1} proto tcp"
        : tool == "iptables"
            ? "ip{2}tables -I INPUT -p tcp -s {0} --dport {1} -j ACCEPT"
            : "nft insert rule inet filter input ip{2} saddr {0} tcp dport {1} accept";
    return "\nIf the firewall is that machine's own, this opens the port to you alone:\n  sudo " +
           fmt::format(fmt::runtime(command), survey_->client, *target_.port, is_ipv6 ? "6" : "",
                       is_ipv6 ? 6 : 4);
  }

  [[nodiscard]] static std::string listens(const Listener& listener) {
    return fmt::format("{} listens on {}", listener.holder(), listener.at.text());
  }

  [[nodiscard]] std::string reach(const Listener& listener, bool is_here) const {
    if (is_loopback(listener.at.host) && !is_here) {
      return use_tunnel(*listener.at.port, listener.at.host);
    }
    const std::string& host = is_wildcard(listener.at.host) ? target_.host : listener.at.host;
    return "target remote " + Endpoint{host, listener.at.port}.text();
  }

  [[nodiscard]] std::string use_tunnel(uint16_t port, std::string host = "localhost") const {
    // A server on one outward address is not on loopback too.
    for (size_t at = 0; survey_ && at < survey_->listeners.size(); ++at) {
      const Endpoint& bound = survey_->listeners[at].at;
      if (bound.port == port && !is_wildcard(bound.host)) host = bound.host;
    }
    return fmt::format(
        "go through ssh:\n  ssh -N -L {0}:{1} {2}     and then: target remote localhost:{0}\n"
        "or, with no port at all:\n  warpglass gdb --remote {2} PROGRAM",
        port, Endpoint{host, port}.text(), login_);
  }

  const Endpoint target_;
  const std::string login_;
  Checkup& checkup_;
  const SshSettings ssh_;
  std::vector<std::string> addresses_;
  std::string address_;  // The one that failed connections are about.
  std::optional<Survey> survey_;
  std::string login_failure_;
};

}  // namespace

void diagnose_host(const std::string& target, const Handshake& handshake, Checkup& checkup) {
  const bool is_url = target.starts_with(kSshScheme);
  const std::string rest = target.substr(is_url ? kSshScheme.size() : 0);
  const std::string user = rest.substr(0, rest.rfind('@') + 1);
  Endpoint endpoint = Endpoint::parse(std::string_view(rest).substr(user.size()));
  if (is_url) endpoint.port.reset();  // It is ssh's own.
  if (endpoint.host.empty() && endpoint.port) endpoint.host = "localhost";
  if (endpoint.host.empty() || user.starts_with('-') || user == "@") {
    throw InputError(fmt::format("`{}` is neither a program nor [USER@]HOST[:PORT].", target));
  }
  Diagnosis diagnosis(is_url ? target : user + endpoint.host, endpoint, checkup);
  if (endpoint.port) {
    diagnosis.of_port(handshake);
  } else {
    diagnosis.of_ssh();
  }
}

}  // namespace wg::remote
