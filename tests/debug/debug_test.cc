// The parts of the stub that a session with gdb cannot drive to their edges.

#include <dwarf.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "debug/remote/condition.h"
#include "debug/remote/hex.h"
#include "debug/remote/host_server.h"
#include "debug/remote/packet_stream.h"
#include "debug/symbols/source_name.h"
#include "disk/scratch_folder.h"
#include "error/error.h"
#include "ptx/dwarf_entries.h"
#include "ptx/ptx.h"

namespace wg::debug {
namespace {

// A breakpoint overtakes each halt, and the user kills the program before its SIGSTOP is reported.
TEST(HostServer, HaltsTheNextRunToo) {
  const disk::ScratchFolder folder;
  const std::filesystem::path gdbserver = folder.path() / "gdbserver";
  std::ofstream(gdbserver) << "#!/bin/sh\nprintf '$OK#00$T05#00$T05#00'; exec cat >/dev/null\n";
  std::filesystem::permissions(gdbserver, std::filesystem::perms::owner_all);
  HostServer host(gdbserver);
  for (int run = 0; run < 2; ++run) {
    const pid_t program = fork();
    ASSERT_GE(program, 0);
    if (program == 0) _exit(sleep(20));
    EXPECT_EQ(host.halt(program), "T05");
    int status = 0;
    waitpid(program, &status, WUNTRACED);
    ASSERT_TRUE(WIFSTOPPED(status));
    kill(program, SIGKILL);
    waitpid(program, nullptr, 0);
  }
}

TEST(PacketStream, JoinsPiecesExpandsRunsAndSeesInterrupts) {
  int ends[2];
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
  PacketStream stream{wire::Descriptor(ends[0])};
  const auto put = [&](std::string_view text) {
    ASSERT_EQ(write(ends[1], text.data(), text.size()), std::ssize(text));
  };
  put("+noise$a0* ");
  EXPECT_EQ(stream.try_receive(), std::nullopt);
  put("b#0");
  EXPECT_EQ(stream.try_receive(), std::nullopt);
  put("0\x03$\x03#00");
  EXPECT_EQ(stream.receive(), "a0000b");
  EXPECT_EQ(stream.receive(), PacketStream::kInterrupt);
  close(ends[1]);
  EXPECT_THROW(static_cast<void>(stream.receive()), ConnectionClosed);
}

TEST(Hex, RoundTripsEveryByteAndRefusesGarbage) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  EXPECT_EQ(from_hex(to_hex(bytes)), bytes);
  EXPECT_EQ(from_binary(to_binary(bytes)), bytes);
  EXPECT_EQ(to_binary(bytes).find_first_of("#$*"), std::string::npos);
  for (const char* text : {"", "x", "1 ", "10000000000000000"}) {
    EXPECT_THROW(static_cast<void>(parse_hex(text)), MalformedPacket) << text;
  }
}

struct Subject : ConditionSubject {
  [[nodiscard]] std::optional<uint64_t> read_register(uint32_t) const override { return 0x10; }
  [[nodiscard]] std::optional<uint64_t> read_memory(uint64_t address, uint32_t) const override {
    return address == 0x10 ? std::optional<uint64_t>(0xffff'fffe) : std::nullopt;
  }
};

std::optional<bool> evaluate(std::string_view digits) {
  return evaluate_condition(from_hex(digits), Subject());
}

TEST(Condition, ComputesWithSigns) {
  EXPECT_EQ(evaluate("26000719162022001427"), true);            // *(int*)$rsp < 0
  EXPECT_EQ(evaluate("260007192a2022001427"), false);           // *(unsigned*)$rsp < 0
  EXPECT_EQ(evaluate("220722020722011327"), true);              // 7 % 2 == 1
  EXPECT_EQ(evaluate("2201220222033303032204132a0127"), true);  // 3 - (1 - 2) == 4, by rot
}

TEST(Condition, LeavesErrorsToGdb) {
  // No end, an empty stack, a division by zero, a bad address, a loop, and an unknown code.
  for (const char* digits : {"2201", "0227", "220122000527", "22001927", "210000", "ff27"}) {
    EXPECT_EQ(evaluate(digits), std::nullopt) << digits;
  }
}

TEST(SourceName, DropsWhatTheProgrammerDidNotWrite) {
  EXPECT_EQ(SourceName::of("counter").qualified(), "counter");
  EXPECT_EQ(SourceName::of("_ZN2ns5scaleISt4pairIiiEEEvPT_").qualified(),
            "ns::scale<std::pair<int, int> >");
  EXPECT_EQ(SourceName::of("_ZN11_INTERNAL_x2ns12_GLOBAL__N_14anonE").qualified(),
            "ns::(anonymous namespace)::anon");
  EXPECT_EQ(SourceName::of("_ZN1SltERKS_").qualified(), "S::operator<");
  EXPECT_EQ(SourceName::of("_ZN1SclEi").qualified(), "S::operator()");
}

std::vector<ptx::dwarf::Entry> entries_of(const std::string& info) {
  // A variable whose one attribute is its location.
  const std::string text =
      ".version 9.0\n.target sm_90, debug\n.address_size 64\n"
      ".section .debug_abbrev {\n.b8 1, 52, 0, 2, 10, 0, 0, 0\n}\n.section .debug_info {\n" +
      info + "\n}\n";
  return ptx::dwarf::read_entries(*ptx::link({{text}}), 0);
}

TEST(PtxDwarf, ReadsRegistersByNameAndRefusesDamage) {
  const std::string header = ".b32 14\n.b8 2, 0\n.b32 .debug_abbrev\n.b8 8\n";
  const auto entries = entries_of(header + ".b8 1, 5, 144, 177, 204, 149, 1 // %f1");
  ASSERT_EQ(entries.size(), 1);
  EXPECT_EQ(entries[0].find<ptx::dwarf::Expression>(DW_AT_location)->at(0).name, "%f1");
  for (const char* damaged : {".b8 1, 5, 144", ".b8 2", ".b8 1x"}) {
    EXPECT_THROW(entries_of(header + damaged), InputError) << damaged;
  }
}

}  // namespace
}  // namespace wg::debug
