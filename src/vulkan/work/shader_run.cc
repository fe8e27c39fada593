#include "vulkan/work/shader_run.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "vulkan/device_link.h"

namespace wg::vulkan {
namespace {

using ResourceKind = wire::ShaderResource::Kind;
using Range = Snapshot::Range;

class Binder {
 public:
  Binder(Snapshot& snapshot, const ShaderRun& run)
      : snapshot_(snapshot),
        run_(run),
        request_{run.shader.kernel,
                 {run.grid.begin(), run.grid.end()},
                 wire::Bytes(run.shader.interface.argument_bytes)} {
    std::memcpy(request_.arguments.data(), &run.arguments, sizeof run.arguments);
    for (const wire::ShaderResource& resource : run.shader.interface.resources) {
      for (uint32_t element = 0; element < resource.count; ++element) bind(resource, element);
    }
    place_buffers();
  }

  void launch() {
    if (run_.outputs) {
      snapshot_.filled.push_back(*run_.outputs);
      request_.taken.push_back(*run_.outputs);
    }
    request_.given = std::exchange(snapshot_.filled, {});
    const wire::ShaderEnd end = device_link().ask(request_, run_.call);
    snapshot_.aim = end.aim;
    if (!end.has_finished) throw Skip{"a shader did not run to its end"};
    for (const std::function<void()>& step : afterwards_) step();
  }

 private:
  // A buffer's place is known only once all are, since those that overlap share their bytes.
  struct Use {
    Range range;
    const wire::ShaderResource* resource = nullptr;
    std::function<void(uint64_t address)> on_placed;
  };

  wire::ResourceSlot& slot(const wire::ShaderResource& resource, uint32_t element) {
    return reinterpret_cast<wire::ResourceSlot*>(&request_.arguments[resource.offset])[element];
  }

  // As in Blank. A driver's draw may cover other pixels than ours, and so write other bytes.
  [[nodiscard]] uint64_t writer(const Resident& resident) const {
    return run_.outputs ? 0 : resident.place.address;
  }

  wire::ResourceSlot copy_of(std::span<const std::byte> bytes, uint64_t own,
                             const std::string& name) {
    if (bytes.empty()) return {};
    Resident& resident = snapshot_.residents.get({0, own}, bytes.size(), name);
    std::ranges::copy(bytes, resident.bytes.begin());
    snapshot_.filled.push_back(resident.place);
    return {resident.place.address, bytes.size()};
  }

  void bind(const wire::ShaderResource& resource, uint32_t element) {
    wire::ResourceSlot& own = slot(resource, element);
    if (resource.kind == ResourceKind::Addresses) return bind_addresses(resource);
    if (resource.kind == ResourceKind::PushConstants) {
      own = copy_of(run_.push_constants, Residents::kPushConstants, "the push constants");
      return;
    }
    const auto bound = run_.point.sets.find(resource.set);
    if (bound == run_.point.sets.end() ||
        !bound->second.set->layout->bindings.contains(resource.binding)) {
      throw Skip{"no descriptor is bound for `" + resource.name + "`"};
    }
    const auto& [set, offsets] = bound->second;
    const SetLayout::Binding& binding = set->layout->bindings.at(resource.binding);
    const auto found = set->descriptors.find({resource.binding, element});
    const Descriptor descriptor = found != set->descriptors.end() ? found->second : Descriptor();
    if (const auto block = set->inline_blocks.find(resource.binding);
        block != set->inline_blocks.end()) {
      wire::Bytes bytes = block->second;
      bytes.resize(binding.count);
      own = copy_of(bytes, Residents::kInlineBlocks + resource.offset,
                    "block `" + resource.name + "`");
    } else if (resource.kind == ResourceKind::Buffer) {
      const auto [buffer, offset, size] = descriptor.buffer;
      Range range = snapshot_.clipped({buffer, offset, size});
      const size_t dynamic = binding.first_dynamic + element;
      if (binding.is_dynamic() && dynamic < offsets.size()) range.offset += offsets[dynamic];
      range = snapshot_.clipped(range);
      if (range.size == 0) return;
      own.second = std::min<uint64_t>(range.size, UINT32_MAX);
      uses_.push_back({range, &resource, [&own](uint64_t address) { own.first = address; }});
    } else {
      bind_image(resource, descriptor, binding, element);
    }
  }

  void bind_image(const wire::ShaderResource& resource, const Descriptor& descriptor,
                  const SetLayout::Binding& binding, uint32_t element) {
    wire::ResourceSlot& own = slot(resource, element);
    const bool has_texels = what_is_held_by(binding.type) == Holds::Texels;
    if (resource.kind != ResourceKind::Image && !has_texels) {
      const bool is_fixed = element < binding.samplers.size();
      own.first = own.second =
          snapshot_.sampler_of(is_fixed ? binding.samplers[element] : descriptor.image.sampler)
              .place.address;
    }
    if (resource.kind == ResourceKind::Sampler) return;
    const Resident& image =
        has_texels ? snapshot_.image_of(descriptor.texels, resource.name)
                   : snapshot_.image_of(descriptor.image, resource.is_written, resource.name);
    own.first = image.place.address;
    if (!resource.is_written) return;
    request_.taken.push_back(image.place);
    afterwards_.emplace_back([this, descriptor, has_texels, &image, &resource] {
      if (!has_texels) return snapshot_.note_written(descriptor.image.imageView, writer(image));
      snapshot_.take_back(descriptor.texels, image, "`" + resource.name + "`'s buffer");
    });
  }

  void bind_addresses(const wire::ShaderResource& resource) {
    const auto has_address = [](const auto& each) { return each.second.address != 0; };
    const uint64_t count = std::ranges::count_if(snapshot_.device.buffers, has_address);
    if (count == 0) return;
    Resident& table = snapshot_.residents.get(
        {0, Residents::kAddresses}, count * sizeof(wire::AddressRange), "the buffers' addresses");
    slot(resource, 0) = {table.place.address, count};
    auto* entry = reinterpret_cast<wire::AddressRange*>(table.bytes.data());
    for (const auto& [handle, buffer] : snapshot_.device.buffers) {
      if (buffer.address == 0) continue;
      *entry = {buffer.address, buffer.size};
      uses_.push_back({{handle, 0, buffer.size}, &resource, [own = entry++](uint64_t address) {
                         own->ours = address;
                       }});
    }
  }

  void place_buffers() {
    std::ranges::stable_sort(uses_, {}, &Use::range);
    for (auto first = uses_.begin(), last = first; first != uses_.end(); first = last) {
      Range whole = first->range;
      bool is_written = false;
      for (; last != uses_.end() && last->range.buffer == whole.buffer &&
             last->range.offset < whole.offset + whole.size;
           ++last) {
        whole.size = std::max(whole.size, last->range.offset + last->range.size - whole.offset);
        is_written |= last->resource->is_written;
      }
      const std::string name = first->resource->kind == ResourceKind::Addresses
                                   ? "a buffer that has an address"
                                   : "`" + first->resource->name + "`'s buffer";
      const Resident& resident = snapshot_.resident_of(whole, name);
      for (const Use& use : std::span(first, last)) {
        use.on_placed(resident.place.address + use.range.offset - whole.offset);
      }
      if (!is_written) continue;
      request_.taken.push_back(resident.place);
      afterwards_.emplace_back([this, whole, &resident, name] {
        snapshot_.take_back(whole, resident.bytes, name, writer(resident));
      });
    }
  }

  Snapshot& snapshot_;
  const ShaderRun& run_;
  wire::RunShader request_;
  std::vector<Use> uses_;
  std::vector<std::function<void()>> afterwards_;
};

}  // namespace

void run_shader(Snapshot& snapshot, const ShaderRun& run) { Binder(snapshot, run).launch(); }

}  // namespace wg::vulkan
