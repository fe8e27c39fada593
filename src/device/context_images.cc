// The requests that load and unload device code while the program runs.
#include <cuda.h>
#include <fmt/core.h>

#include "device/context.h"
#include "device/images.h"
#include "error/error.h"
#include "ptx/bytes.h"

namespace wg::device {
namespace {

wire::ImageContents contents_of(const ptx::LinkedModule& linked) {
  wire::ImageContents contents;
  for (const ir::FunctionEntry& function : linked.functions()) {
    if (function.is_kernel && !function.is_external) contents.kernels.push_back(function.name);
  }
  for (const ir::Variable& variable : linked.variables()) {
    if (variable.space != ir::Space::Shared) contents.variables.push_back(variable.name);
  }
  return contents;
}

}  // namespace

// A damaged image is the program's own trouble, as on hardware. One that only a real GPU could run
// is ours, and fails the run.
wire::ImageContents Context::handle(wire::LoadImage request) {
  const auto turned_down = [&](CUresult error, const InputError& cause) {
    gpu_.explain(fmt::format("cannot load {}: {}", request.owner, cause.what()));
    return wire::ImageContents{error, cause.what()};
  };
  std::vector<wire::Bytes> containers;
  try {
    containers = containers_of(request.image);
  } catch (const InputError& cause) {
    const bool is_text = ptx::search(ptx::as_text(request.image), ".version") != nullptr;
    return turned_down(is_text ? CUDA_ERROR_INVALID_PTX : CUDA_ERROR_INVALID_IMAGE, cause);
  }
  const std::vector<ptx::Container> group(containers.begin(), containers.end());
  ptx::check_runnable(group, architecture_->number, request.owner);
  std::shared_ptr<const ptx::LinkedModule> linked;
  try {
    linked = ptx::load(group, architecture_->number, "its PTX");
  } catch (const InputError& cause) {
    return turned_down(CUDA_ERROR_INVALID_PTX, cause);
  }
  if (request.id != 0) {
    modules_.add({request.id, std::move(request.owner), std::move(containers)}, linked);
    (void)modules_.load(request.id, *architecture_, device_);
  }
  return contents_of(*linked);
}

void Context::handle(wire::UnloadImage request, Ticket ticket) {
  const Module* module = &modules_.begin_removing(request.id);
  // Its kernels that are still queued may launch others of it.
  after(wire::Scope::Device, 0, [this, ticket, module, id = request.id] {
    std::erase_if(kernels_, [&](const auto& each) { return &each.second.module() == module; });
    // Watchers tell functions apart by their addresses, which must not go to others.
    if (journal_ || tracer_) unloaded_code_.push_back(module->linked);
    const std::vector<engine::Address> variables = modules_.remove(id);
    for (const engine::Address variable : variables) free(variable);
    reply(ticket, variables);
  });
}

}  // namespace wg::device
