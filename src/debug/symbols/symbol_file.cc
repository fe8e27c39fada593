#include "debug/symbols/symbol_file.h"

#include <dwarf.h>

#include "debug/symbols/dwarf_rewriter.h"
#include "debug/symbols/elf_writer.h"
#include "debug/symbols/outline.h"
#include "debug/symbols/shader_unit.h"

namespace wg::debug {
namespace {

// The gdb script knows a kernel's frame by this name of its caller.
constexpr std::string_view kLauncherName = "__cuda_launch";
// A breakpoint on one of these is on every shader of that wire::Stage.
constexpr std::string_view kStageNames[] = {"vertex_shader", "fragment_shader", "compute_shader"};

// Writes .debug_frame, without which gdb cannot find a frame's caller.
class FrameTable {
 public:
  FrameTable() {
    const uint64_t common = section_.begin_length();
    // Its id, version, augmentation, and the units of code and of offsets.
    section_.u32(~0U).u8(1).string("").unsigned_leb(1).signed_leb(-int64_t{kSlotBytes});
    section_.u8(kReturnAddress);
    section_.u8(DW_CFA_def_cfa).u8(kStackPointer).u8(kSlotBytes);
    section_.u8(DW_CFA_offset | kReturnAddress).u8(1);
    finish(common);
  }

  void add_function(Address begin, Address end, uint64_t frame_bytes) {
    const uint64_t entry = start(begin, end);
    section_.u8(DW_CFA_def_cfa_offset).unsigned_leb(frame_bytes);
    finish(entry);
  }

  // gdb gives an outermost frame no identity, so that one must not be the kernel's own.
  void add_outermost(Address begin, Address end) {
    const uint64_t entry = start(begin, end);
    section_.u8(DW_CFA_undefined).u8(kReturnAddress);
    finish(entry);
  }

  [[nodiscard]] const std::string& data() const { return section_.data(); }

 private:
  static constexpr uint8_t kStackPointer = 7;
  static constexpr uint8_t kReturnAddress = 16;

  uint64_t start(Address begin, Address end) {
    const uint64_t entry = section_.begin_length();
    section_.u32(0).u64(begin).u64(end - begin);
    return entry;
  }

  void finish(uint64_t entry) {
    section_.align(8);
    section_.end_length(entry);
  }

  ByteWriter section_;
};

void describe_unit(const CodeImage& image, ptx::UnitId unit, KernelNames names,
                   DwarfSections& sections) {
  if (image.shader() != nullptr) return write_shader_unit(image, sections);
  if (image.linked()->files(unit).empty()) return;
  UnitOutput output(image, unit, names, sections);
  const std::vector<ptx::dwarf::Entry> roots = ptx::dwarf::read_entries(*image.linked(), unit);
  if (roots.empty()) write_outline(output);
  for (const ptx::dwarf::Entry& root : roots) rewrite_unit(root, output);
}

}  // namespace

std::string write_symbol_file(std::span<const CodeImage* const> images, KernelNames names) {
  const std::string code(images.back()->end() - images.front()->begin(), static_cast<char>(kNop));
  ElfContents elf{images.front()->begin(), code};
  FrameTable frames;
  DwarfSections sections;
  for (const CodeImage* image : images) {
    const Address launcher_end = image->begin() + CodeImage::kLauncherBytes;
    elf.functions.push_back({kLauncherName, image->begin(), launcher_end});
    frames.add_outermost(image->begin(), launcher_end);
    for (ptx::UnitId unit = 0; unit < image->unit_count(); ++unit) {
      describe_unit(*image, unit, names, sections);
      for (const ir::Function* function : image->functions(unit)) {
        const Address begin = image->begin_of(*function);
        const Address end = image->end_of(*function);
        frames.add_function(begin, end, frame_bytes(*function));
        if (const spirv::Shader* shader = image->shader()) {
          elf.functions.push_back({kStageNames[static_cast<size_t>(shader->stage())], begin, end});
        } else if (names == KernelNames::Plain ||
                   !image->module().functions()[function->id].is_kernel) {
          elf.functions.push_back({function->name, begin, end});
        }
      }
    }
  }
  const std::string abbreviations = sections.info.abbreviations();
  elf.debug_sections = {{".debug_frame", frames.data()},
                        {".debug_info", sections.info.info()},
                        {".debug_abbrev", abbreviations},
                        {".debug_line", sections.lines.data()},
                        {".debug_loc", sections.locations.data()}};
  return write_elf(elf);
}

}  // namespace wg::debug
