// Makes cuBLASLt's descriptors, and sets and gets their attributes.
#include "client/blas/lt_descriptors.h"

#include <cstddef>
#include <cstring>
#include <span>

using namespace wg::client;
using namespace wg::client::blas;

namespace {

struct Attribute {
  int number;
  size_t offset;
  size_t bytes;
};

#define WG_AT(number, Descriptor, field) \
  Attribute { number, offsetof(Descriptor, field), sizeof(Descriptor::field) }

constexpr Attribute kOfLayout[] = {
    WG_AT(0, Layout, type),       WG_AT(1, Layout, order),        WG_AT(2, Layout, rows),
    WG_AT(3, Layout, columns),    WG_AT(4, Layout, leading),      WG_AT(5, Layout, batches),
    WG_AT(6, Layout, batch_step), WG_AT(7, Layout, plane_offset), WG_AT(8, Layout, is_list)};

constexpr Attribute kOfProduct[] = {
    WG_AT(0, Product, compute),           WG_AT(1, Product, scale_type),
    WG_AT(2, Product, pointer_mode),      WG_AT(3, Product, a_operation),
    WG_AT(4, Product, b_operation),       WG_AT(5, Product, c_operation),
    WG_AT(7, Product, epilogue),          WG_AT(8, Product, bias),
    WG_AT(10, Product, bias_batch_step),  WG_AT(11, Product, aux),
    WG_AT(12, Product, aux_leading),      WG_AT(13, Product, aux_batch_step),
    WG_AT(15, Product, sm_count_target),  WG_AT(22, Product, aux_type),
    WG_AT(25, Product, accumulates_fast), WG_AT(26, Product, bias_type)};

constexpr Attribute kOfPreference[] = {
    WG_AT(0, Preference, search_mode),       WG_AT(1, Preference, most_workspace),
    WG_AT(3, Preference, reduction_schemes), WG_AT(5, Preference, a_alignment),
    WG_AT(6, Preference, b_alignment),       WG_AT(7, Preference, c_alignment),
    WG_AT(8, Preference, d_alignment),       WG_AT(9, Preference, most_waves),
    WG_AT(12, Preference, implementations)};

std::span<std::byte> field(void* descriptor, std::span<const Attribute> table, const char* name,
                           int number) {
  for (const Attribute& each : table) {
    if (each.number == number)
      return {static_cast<std::byte*>(descriptor) + each.offset, each.bytes};
  }
  blas::refuse("attribute " + std::to_string(number) + " of " + name);
}

std::span<std::byte> field(Layout* layout, int number) {
  return field(&ready(layout), kOfLayout, "cublasLtMatrixLayout_t", number);
}
std::span<std::byte> field(Product* product, int number) {
  return field(&ready(product), kOfProduct, "cublasLtMatmulDesc_t", number);
}
std::span<std::byte> field(Preference* preference, int number) {
  return field(&ready(preference), kOfPreference, "cublasLtMatmulPreference_t", number);
}

void check_buffer(const void* buffer, size_t bytes, std::span<std::byte> attribute) {
  require(buffer != nullptr, "the pointer to the attribute's value is null");
  require(bytes == attribute.size(), "the attribute has ", attribute.size(), " bytes, not ", bytes);
}

template <class Descriptor>
Status set(Descriptor* descriptor, int number, const void* value, size_t bytes) {
  return call([&] {
    const std::span<std::byte> attribute = field(descriptor, number);
    check_buffer(value, bytes, attribute);
    std::memcpy(attribute.data(), value, bytes);
  });
}

// With no bytes, it asks for the size.
template <class Descriptor>
Status get(Descriptor* descriptor, int number, void* value, size_t bytes, size_t* size) {
  return call([&] {
    const std::span<std::byte> attribute = field(descriptor, number);
    if (size != nullptr) *size = attribute.size();
    if (bytes == 0 && size != nullptr) return;
    check_buffer(value, bytes, attribute);
    std::memcpy(value, attribute.data(), bytes);
  });
}

template <class Descriptor>
Status initialize(Descriptor* place, size_t room, const Descriptor& value) {
  static_assert(sizeof value <= Descriptor::kRoom);
  return call([&] {
    require(place != nullptr, "the pointer for the descriptor is null");
    require(room >= sizeof value, cudaErrorMemoryAllocation, "the descriptor has too little room");
    *place = value;
  });
}

// The program may copy all of its room.
template <class Descriptor>
Status create(Descriptor** made, const Descriptor& value) {
  return call([&] {
    require(made != nullptr, "the pointer for the descriptor is null");
    *made = new (operator new(Descriptor::kRoom)) Descriptor(value);
  });
}

template <class Descriptor>
Status destroy(Descriptor* descriptor) {
  return call([&] {
    if (descriptor != nullptr) operator delete(&ready(descriptor));
  });
}

Layout layout_of(int type, int64_t rows, int64_t columns, int64_t leading) {
  return {.type = type, .rows = rows, .columns = columns, .leading = leading};
}

}  // namespace

#define WG_DESCRIPTOR(Name, Descriptor)                                                      \
  Status cublasLt##Name##Destroy(Descriptor* descriptor) { return destroy(descriptor); }     \
  Status cublasLt##Name##SetAttribute(Descriptor* descriptor, int number, const void* value, \
                                      size_t bytes) {                                        \
    return set(descriptor, number, value, bytes);                                            \
  }                                                                                          \
  Status cublasLt##Name##GetAttribute(Descriptor* descriptor, int number, void* value,       \
                                      size_t bytes, size_t* size) {                          \
    return get(descriptor, number, value, bytes, size);                                      \
  }

extern "C" {

WG_DESCRIPTOR(MatrixLayout, Layout)
WG_DESCRIPTOR(MatmulDesc, Product)
WG_DESCRIPTOR(MatmulPreference, Preference)

Status cublasLtMatrixLayoutCreate(Layout** made, int type, int64_t rows, int64_t columns,
                                  int64_t leading) {
  return create(made, layout_of(type, rows, columns, leading));
}
Status cublasLtMatrixLayoutInit_internal(Layout* place, size_t room, int type, int64_t rows,
                                         int64_t columns, int64_t leading) {
  return initialize(place, room, layout_of(type, rows, columns, leading));
}

Status cublasLtMatmulDescCreate(Product** made, int compute, int scale_type) {
  return create(made, {.compute = compute, .scale_type = scale_type});
}
Status cublasLtMatmulDescInit_internal(Product* place, size_t room, int compute, int scale_type) {
  return initialize(place, room, {.compute = compute, .scale_type = scale_type});
}

Status cublasLtMatmulPreferenceCreate(Preference** made) { return create(made, {}); }
Status cublasLtMatmulPreferenceInit_internal(Preference* place, size_t room) {
  return initialize(place, room, {});
}

}  // extern "C"
