#include "check/host/failed_calls.h"

#include <driver_types.h>

#include <algorithm>

#include "check/host/call_findings.h"
#include "check/host/spelling.h"

namespace wg::check {
namespace {

bool is_query(const std::string& function) { return function.find("Get") != std::string::npos; }

// CUDA has no other way to ask these.
bool is_answer(const std::string& function, wire::Error error) {
  return error == cudaErrorUnsupportedLimit || function.ends_with("HostGetFlags") ||
         (error == cudaErrorInvalidValue &&
          (function.ends_with("GetParamInfo") || function == "cuPointerGetAttribute")) ||
         (is_drivers(function) && is_query(function) &&
          (error == cudaErrorDeviceUninitialized || error == cudaErrorInitializationError));
}

// Programs have a second plan for these.
bool may_be_a_try(const std::string& function, wire::Error error) {
  return error == cudaErrorMemoryAllocation || is_query(function) || function == "cudaSetDevice" ||
         function.ends_with("HostRegister") || function.ends_with("FuncSetAttribute") ||
         function.ends_with("SetLimit");
}

// Libraries register a buffer in case its owner has not, and count devices by asking about each.
bool is_harmless(const std::string& function, wire::Error error) {
  return error == cudaErrorHostMemoryAlreadyRegistered ||
         (error == cudaErrorInvalidDevice && is_query(function));
}

}  // namespace

void FailedCalls::add(const wire::CallFailed& failure, const Call& call) {
  const std::string function = call ? call->function : "";
  if (is_answer(function, failure.error)) return;
  report::Finding finding = failure_finding(scene_, failure, call.get());
  if (failure.error == cudaSuccess) return scene_.sink.add(std::move(finding));
  if (is_harmless(function, failure.error)) finding.severity = report::Severity::Warning;
  if (!may_be_a_try(function, failure.error)) return scene_.sink.add(std::move(finding));
  const auto [index, is_new] = indices_.try_emplace(call, attempts_.size());
  if (is_new) attempts_.push_back({std::move(finding)});
  ++attempts_[index->second].failures;
}

void FailedCalls::on_reaction(const wire::Reaction& note, const Call& failed) {
  const auto index = indices_.find(failed);
  if (index == indices_.end()) return;
  Attempts& attempts = attempts_[index->second];
  if (note.kind == wire::Reaction::Kind::Retried) ++attempts.retries;
  if (note.kind == wire::Reaction::Kind::Cleared) ++attempts.clearings;
  if (note.kind != wire::Reaction::Kind::WentOn || attempts.failures == 0) return;
  // Code that is loaded while the program runs may well lack a name that it can do without.
  if (attempts.finding.api_error == "CUDA_ERROR_NOT_FOUND") return;
  --attempts.failures;
  scene_.sink.add(attempts.finding);
}

void FailedCalls::report_unexcused() {
  for (auto& [finding, failures, retries, clearings] : attempts_) {
    // A program that checks for errors clears them too, and then gives up.
    // The driver has no last error to clear, so only going on regardless tells against it.
    const uint64_t seen = is_drivers(finding.api_function) ? failures : clearings;
    const uint64_t excused = std::max(retries, scene_.exit == Scene::Exit::Success ? seen : 0);
    if (excused >= failures) continue;
    finding.count = failures - excused;
    scene_.sink.add(std::move(finding));
  }
}

}  // namespace wg::check
