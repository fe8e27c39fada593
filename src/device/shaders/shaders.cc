// Serves the Vulkan layer. A shader is a kernel, and a resource is memory of the device's own that
// the layer fills in, so all that watches a launch sees a shader as it sees any other.
#include <fmt/core.h>

#include "device/context.h"
#include "device/shaders/shader_debugger.h"
#include "error/error.h"
#include "spirv/shader.h"

namespace wg::device {

class Shaders {
 public:
  explicit Shaders(Context& context) : context_(context) {}

  template <class Request>
  void answer(const Request& request, wire::Ticket ticket) {
    if constexpr (std::is_same_v<Request, wire::RunShader>) {
      run(request, ticket);
    } else {
      reply<typename Request::Reply>(ticket, handle(request));
    }
  }

 private:
  struct Known {
    Module module;
    wire::LoadedShader reply;
  };

  template <class Reply>
  void reply(wire::Ticket ticket, const Reply& value) {
    wire::Bytes bytes;
    wire::encode(value, bytes);
    context_.reply(ticket, bytes);
  }

  [[nodiscard]] ShaderDebugger* debugger() const {
    return context_.gpu_.observer.shader_debugger(context_);
  }

  bool handle(wire::BeginShaders /*request*/) const { return context_.journal_ != nullptr; }

  wire::LoadedShader handle(const wire::LoadShader& request) {
    const auto [entry, is_new] = known_.try_emplace(spirv::Shader::identity_of(request.source));
    auto& [module, loaded] = entry->second;
    if (!is_new) return loaded;
    try {
      const auto shader = std::make_shared<spirv::Shader>(request.source, debugger() != nullptr);
      const auto code = std::make_shared<const engine::LoadedModule>(engine::LoadedModule{shader});
      module.loaded[0] = code;
      const wire::Handle kernel = context_.new_handle(0);
      context_.kernels_.try_emplace(kernel, module, 0, *context_.architecture_, 0);
      context_.on_module(code);
      modules_[kernel] = code.get();
      loaded = {kernel, shader->interface()};
    } catch (const InputError& error) {
      loaded.failure = error.what();
    }
    return loaded;
  }

  wire::ShaderAim handle(wire::GetShaderAim /*request*/) const {
    ShaderDebugger* chooser = debugger();
    return chooser != nullptr ? chooser->aim(modules_) : wire::ShaderAim();
  }

  wire::SharedBytes handle(const wire::AllocateResource& request) {
    try {
      const engine::Address address =
          context_.memory_.allocate({.size = request.size, .name = request.name}).address;
      using enum Allocation::Kind;
      if (context_.journal_) context_.journal_->add(request.is_blank ? Device : Own, address);
      return {address, request.size, context_.memory_.get(address, 1).offset};
    } catch (const wire::Refusal&) {
      return {};
    }
  }

  bool handle(wire::FreeResource request) {
    context_.free(request.address);
    return true;
  }

  bool handle(const wire::ShaderNote& note) {
    using enum wire::ShaderNote::Kind;
    if (note.kind == Pixel) {
      if (ShaderDebugger* listener = debugger()) listener->note_pixel(note.frame, note.text);
    } else if (note.kind == Message) {
      context_.gpu_.reporter.tell(note.text);
    } else if (debugger() == nullptr && (context_.journal_ || context_.tracer_)) {
      context_.handle(wire::Unchecked{note.text});
    } else {
      context_.gpu_.reporter.tell_once("not run on the software GPU: " + note.text + ".");
    }
    return true;
  }

  bool handle(const wire::FrameNote& note) const {
    if (ShaderDebugger* listener = debugger()) listener->note_frame(note);
    return true;
  }

  uint32_t handle(const wire::KeepTexels& picture) const {
    ShaderDebugger* keeper = debugger();
    return keeper != nullptr ? keeper->keep(picture) : 0;
  }

  void note_transfers(const std::vector<wire::SharedBytes>& all, bool are_given) {
    context_.enqueue_transfer(wire::kLegacyStream, [this, all, are_given](TaskId task) {
      for (const wire::SharedBytes& bytes : all) {
        if (bytes.size == 0 || !context_.memory_.find(bytes.address, bytes.size)) continue;
        const Transfer::End ours{Transfer::End::Kind::Known, {bytes.address}};
        const Transfer::End theirs{Transfer::End::Kind::Pageable};
        if (are_given) context_.gpu_.options.on_written(context_, {}, ours.place, {bytes.size});
        if (!context_.journal_) continue;
        context_.journal_->transfer(task, are_given ? theirs : ours, are_given ? ours : theirs,
                                    {bytes.size});
      }
    });
  }

  // A shader's fault spoils nothing else, for the program's own work goes on with its driver.
  void run(const wire::RunShader& request, wire::Ticket ticket) {
    if (!modules_.contains(request.kernel) || request.grid.size() != 3) {
      throw wire::Malformed("a run of an unknown shader");
    }
    const wire::ShaderInterface& interface =
        spirv::as_shader(*modules_.at(request.kernel)->ir)->interface();
    const std::vector<uint32_t>& block = interface.block;
    note_transfers(request.given, true);
    try {
      context_.handle(wire::Launch{.kernel = request.kernel,
                                   .stream = wire::kLegacyStream,
                                   .grid = {request.grid[0], request.grid[1], request.grid[2]},
                                   .block = {block[0], block[1], block[2]},
                                   .arguments = request.arguments});
    } catch (const wire::Refusal& refusal) {
      handle(wire::ShaderNote{
          wire::ShaderNote::Kind::Skipped,
          fmt::format("a dispatch of {}, because {}", interface.name, refusal.grounds.text)});
      return reply(ticket, wire::ShaderEnd{false, handle(wire::GetShaderAim{})});
    }
    note_transfers(request.taken, false);
    context_.after(wire::Scope::Device, wire::only(0), [this, ticket] {
      const bool has_finished = context_.take_outcome().error == 0;
      context_.sticky_error_ = 0;
      reply(ticket, wire::ShaderEnd{has_finished, handle(wire::GetShaderAim{})});
    });
  }

  Context& context_;
  std::map<std::string, Known> known_;  // By identity.
  std::map<uint64_t, const engine::LoadedModule*> modules_;
};

void Context::handle(const wire::ShaderRequest& request, Ticket ticket) {
  if (!shaders_) shaders_ = std::make_shared<Shaders>(*this);
  wire::Decoder(request.body).visit_alternative<wire::ShaderMessage>([&](const auto& message) {
    shaders_->answer(message, ticket);
  });
}

}  // namespace wg::device
