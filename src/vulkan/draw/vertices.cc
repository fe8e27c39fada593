// The start of a draw: its numbers, its indices, its vertices' attributes, and its primitives.
#include <algorithm>
#include <cstring>

#include "vulkan/device_link.h"
#include "vulkan/draw/fragments.h"

namespace wg::vulkan {
namespace {

using Meaning = wire::Varying::Meaning;

constexpr uint32_t kRestart = ~0U;
constexpr uint32_t kMostVertices = 1 << 24;
// Instances share a launch up to this many.
constexpr uint32_t kVerticesInLaunch = 1 << 18;

struct Numbers {
  uint32_t count = 0;
  uint32_t instances = 0;
  uint32_t first = 0;  // An index's place, or a vertex.
  uint32_t base_vertex = 0;
  uint32_t first_instance = 0;
  uint32_t draw_index = 0;
};

// Each vertex is shaded once for an instance, however many indices name it.
struct Indices {
  Indices(Draw& draw, const Numbers& numbers) : order(numbers.count) {
    const Bound::Vertices& bound = draw.bound.indices;
    const uint64_t size = draw.work.is_indexed ? bound.stride : 0;
    const std::span<const std::byte> bytes = draw.snapshot.bytes_of(
        {bound.buffer, bound.offset + numbers.first * size, numbers.count * size});
    if (bytes.size() < numbers.count * size)
      throw Skip{"it reads past the end of its index buffer"};
    std::unordered_map<uint32_t, uint32_t> places;
    for (uint32_t i = 0; i < numbers.count; ++i) {
      uint32_t index = size == 0 ? i : 0;
      if (size != 0) std::memcpy(&index, &bytes[i * size], size);
      if (size != 0 && draw.state.restarts && index == kRestart >> (32 - 8 * size)) {
        order[i] = kRestart;
        continue;
      }
      order[i] = size == 0 ? i : places.try_emplace(index, vertices.size()).first->second;
      if (order[i] == vertices.size()) vertices.push_back(index + numbers.base_vertex);
    }
  }

  std::vector<uint32_t> vertices;
  std::vector<uint32_t> order;  // Places in `vertices`, or kRestart.
};

// A varying of index 1 asks for the element's number, and one of index 2 for how many there are.
void fetch(Draw& draw, const Numbers& numbers, Records& records, uint32_t threads, uint32_t word) {
  const wire::Varying& varying = records.interface.inputs[word - wire::kInputHeaderWords];
  const VertexInput& input = draw.state.vertex_input;
  const auto described = input.attributes.find(varying.location);
  if (described == input.attributes.end() || !input.bindings.contains(described->second.binding)) {
    for (uint32_t thread = 0; thread < threads; ++thread) {
      records.input(word, thread) = varying.index == 2 ? UINT32_MAX : 0;
    }
    return;
  }
  const VkVertexInputAttributeDescription& attribute = described->second;
  const VertexInput::Binding& binding = input.bindings.at(attribute.binding);
  const auto found = draw.bound.vertices.find(attribute.binding);
  const Bound::Vertices bound =
      found != draw.bound.vertices.end() ? found->second : Bound::Vertices();
  const Format format = Format::of(attribute.format);
  const std::span<const std::byte> bytes =
      draw.snapshot.bytes_of({bound.buffer, bound.offset, bound.size});
  const uint64_t first_end = attribute.offset + format.bytes;
  uint64_t count = bytes.size() < first_end ? 0 : UINT32_MAX;
  if (count != 0 && binding.stride != 0)
    count = std::min(count, (bytes.size() - first_end) / binding.stride + 1);
  for (uint32_t thread = 0; thread < threads; ++thread) {
    const uint32_t later = records.input(wire::kInstance, thread) - numbers.first_instance;
    const uint64_t element =
        !binding.is_by_instance
            ? records.input(wire::kX, thread)
            : numbers.first_instance + (binding.divisor == 0 ? 0 : later / binding.divisor);
    uint32_t& given = records.input(word, thread);
    if (varying.index == 1) {
      given = element;
    } else if (varying.index == 2) {
      // A null buffer gives zeros, and is no fault.
      given = bound.buffer == VK_NULL_HANDLE ? UINT32_MAX : count;
    } else {
      const uint64_t offset = element * binding.stride + attribute.offset;
      given = element < count ? format.decode(&bytes[offset]).at(varying.component % 4) : 0;
    }
  }
}

void fill(Draw& draw, const Numbers& numbers, Records& records, uint32_t threads) {
  uint32_t word = wire::kInputHeaderWords;
  for (const wire::Varying& varying : records.interface.inputs) {
    const Meaning meaning = varying.meaning;
    const uint32_t same = meaning == Meaning::BaseVertex     ? numbers.base_vertex
                          : meaning == Meaning::BaseInstance ? numbers.first_instance
                          : meaning == Meaning::DrawIndex    ? numbers.draw_index
                                                             : 0;
    if (meaning == Meaning::Located) fetch(draw, numbers, records, threads, word);
    for (uint32_t thread = 0; meaning != Meaning::Located && thread < threads; ++thread) {
      records.input(word, thread) =
          meaning == Meaning::VertexIndex     ? records.input(wire::kX, thread)
          : meaning == Meaning::InstanceIndex ? records.input(wire::kInstance, thread)
                                              : same;
    }
    ++word;
  }
}

// Of a run of vertices that has no restart. They are counted from the thread `first`.
void assemble(const FixedState& state, std::span<const uint32_t> run, uint32_t first,
              Corners& corners, Fragments& fragments) {
  const auto add = [&](std::initializer_list<size_t> picks, size_t last) {
    corners.count = 0;
    for (const size_t pick : picks) corners.threads[corners.count++] = first + run[pick];
    corners.provoking = first + run[state.last_vertex_provokes ? last : *picks.begin()];
    fragments.add(corners);
    ++corners.primitive;
  };
  for (size_t i = 0; i < run.size(); ++i) {
    switch (state.topology) {
      case VK_PRIMITIVE_TOPOLOGY_POINT_LIST:
        add({i}, i);
        break;
      case VK_PRIMITIVE_TOPOLOGY_LINE_LIST:
      case VK_PRIMITIVE_TOPOLOGY_LINE_STRIP:
        if (state.topology == VK_PRIMITIVE_TOPOLOGY_LINE_LIST ? i % 2 == 1 : i >= 1)
          add({i - 1, i}, i);
        break;
      case VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST:
        if (i % 3 == 2) add({i - 2, i - 1, i}, i);
        break;
      case VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP:
        if (i >= 2) add({i - 2, i - 1 + i % 2, i - i % 2}, i);
        break;
      case VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN:
        if (i >= 2) add({i - 1, i, 0}, i);
        break;
      default:
        throw Skip{"topologies with adjacency are not supported"};
    }
  }
}

void draw_once(Draw& draw, const Numbers& numbers) {
  if (numbers.count > kMostVertices) throw Skip{"a draw has more than 16,777,216 vertices"};
  const Indices indices(draw, numbers);
  const uint32_t each = indices.vertices.size();
  if (each == 0) return;
  const uint32_t most = std::max(kVerticesInLaunch / each, 1U);
  for (uint64_t done = 0; done < numbers.instances; done += most) {
    const uint32_t instances = std::min<uint64_t>(most, numbers.instances - done);
    const uint32_t first_instance = numbers.first_instance + done;
    Records records(draw, wire::Stage::Vertex, each * instances);
    for (uint32_t thread = 0; thread < each * instances; ++thread) {
      records.input(wire::kRole, thread) = wire::kLive;
      records.input(wire::kX, thread) = indices.vertices[thread % each];
      records.input(wire::kInstance, thread) = first_instance + thread / each;
    }
    fill(draw, numbers, records, each * instances);
    records.run();
    if (draw.state.raster.rasterizerDiscardEnable || !draw.wants_fragments()) continue;

    Fragments fragments(draw, records);
    for (uint32_t instance = 0; instance < instances; ++instance) {
      Corners corners{.instance = first_instance + instance};
      for (auto at = indices.order.begin(); at < indices.order.end();) {
        const auto end = std::find(at, indices.order.end(), kRestart);
        assemble(draw.state, {at, end}, instance * each, corners, fragments);
        at = end == indices.order.end() ? end : end + 1;
      }
    }
    fragments.finish();
  }
}

}  // namespace

void run_draw(Draw& draw) {
  const Work& work = draw.work;
  const auto read = [&](VkBuffer buffer, uint64_t offset, std::span<uint32_t> into) {
    std::ranges::copy(draw.snapshot.bytes_of({buffer, offset, into.size_bytes()}),
                      std::as_writable_bytes(into).begin());
  };
  uint32_t count = work.count;
  read(work.count_buffer, work.count_offset, {&count, 1});
  for (uint32_t index = 0; index < std::min(count, work.count); ++index) {
    std::array<uint32_t, 6> given = work.several.empty() ? work.numbers : work.several[index];
    read(work.buffer, work.offset + uint64_t{index} * work.stride,
         std::span(given).first(work.is_indexed ? 5 : 4));
    draw_once(draw, {given[0], given[1], given[2], given[work.is_indexed ? 3 : 2],
                     given[work.is_indexed ? 4 : 3], index});
  }
}

}  // namespace wg::vulkan
