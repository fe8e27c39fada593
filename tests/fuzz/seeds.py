"""seeds.py FOLDER NVCC TABLE_PTX [--all]: makes each target's seeds from the other tests' files.

They go into FOLDER/TARGET, and what targets share into FOLDER/shared. --all adds those that take
long to compile.
"""

import ast
import contextlib
import ctypes
import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
TESTS = HERE.parent
sys.path += [str(TESTS / folder) for folder in ("", "tensor", "shaders")]

FOLDER, NVCC, TABLE_PTX = Path(sys.argv[1]), sys.argv[2], sys.argv[3]
ALL = "--all" in sys.argv
CALLEE = TESTS / "ptx/programs/callee.cu"
INSTRUCTION = re.compile(r"(?<=[;{}:\n])[ \t]*(?:@!?\S+\s+)?([a-z][\w.]*(?:::[\w.]+)*)\s[^;]*;")


def add(target, data, name=""):
    data = data.encode() if isinstance(data, str) else data
    path = FOLDER / target / (name or hashlib.sha1(data).hexdigest()[:12])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def made_by(*command):
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "output")
        subprocess.run([*command, "-o", output], check=True, stdout=subprocess.DEVNULL)
        return output.read_bytes()


def ptx_of(source, *flags, arch="sm_90"):
    text = made_by(
        NVCC, "-w", "-std=c++20", f"-arch={arch}", "-ptx", TESTS / source, *flags
    ).decode()
    return re.sub(r"\n\s*\n", "\n", re.sub(r"(?m)(^|\s)//.*", "", text))


def add_kernels(module, seen, every=1):
    """A seed for each kernel, with only those of its instructions that no seed had before."""

    def keep_if_new(match):
        is_new = match[1] not in seen
        seen.add(match[1])
        return match[0] if is_new else ""

    pieces = re.split(r"(?ms)(^(?:\.visible )?\.entry .*?^\}$)", module)
    for kernel in pieces[1 :: 2 * every]:
        before = len(seen)
        shortened = INSTRUCTION.sub(keep_if_new, kernel)
        if len(seen) > before:
            add("ptx", re.sub(r"\n\s*\n", "\n", "".join(pieces[::2]) + shortened))


def add_dwarf(text):
    """See targets/dwarf.cc."""
    start = re.search(r"\.section\s", text).start()
    packed = bytearray(text[:start].encode() + b"\0")
    for line in map(str.strip, text[start:].splitlines()):
        numbers = re.fullmatch(r"\.b(\d+)\s+([-\d, ]+)", line)
        width = int(numbers[1]) if numbers else 0
        values = [int(each) % 2**width for each in numbers[2].split(",")] if numbers else []
        data = b"".join(value.to_bytes(width // 8, "little") for value in values)
        packed += data if data and 0xFE not in data else b"\xfe" + line.encode() + b"\n"
    add("dwarf", bytes(packed))


def device_code():
    squares = ptx_of("ide/squares.cu", "-G")
    callee = ptx_of(CALLEE, "-lineinfo", "-rdc=true")
    add("shared", squares, "squares.ptx")
    add_dwarf(squares)
    add("ptx", callee)
    add("fat_binary", callee)
    written = (TESTS / "ptx/container_test.cc").read_text() + (
        TESTS / "ptx/linking_test.cc"
    ).read_text()
    for text in re.findall(r'R"\((.*?)\)"', written, re.DOTALL):
        head = "" if ".version" in text else ".version 9.0 .target sm_80 .address_size 64\n"
        add("ptx", f"{callee}\f{head}{text}" if ".extern" in text else head + text)

    source = add("shared", callee, "callee.ptx")
    add("fat_binary", made_by(NVCC, "-arch=sm_90", "-lineinfo", "-cubin", source))
    for mode in ("none", "speed", "size"):
        packed = made_by(NVCC, "-arch=sm_90", "-fatbin", f"--compress-mode={mode}", source)
        add("fat_binary", packed)
    add("shared", packed, "callee.fatbin")

    seen = set()
    tables = sorted(TESTS.glob("instructions/cases/*.cases"))
    for module in subprocess.check_output([TABLE_PTX, *tables], text=True).split("\f"):
        add_kernels(module, seen, every=1 if ALL else 10)
    import forms

    for family in forms.FAMILIES.values():
        for form in list(family())[:: 3 if ALL else 40]:
            add_kernels(form.kernel(), seen)
    if not ALL:
        return

    for source in ("textures/samples", "clusters/clusters", "clusters/tensors", "services/calls"):
        add_kernels(ptx_of(source + ".cu", arch="sm_90a"), seen)
    for source in ("../lessons/5-barrier/shares.cu", "../examples/mandelbrot.cu"):
        add("ptx", ptx_of(source, "-lineinfo"))
    for source in (CALLEE, "ui/actor.cu", "debug/programs/features.cu"):
        add_dwarf(ptx_of(source, "-G"))
    host = ["-arch=sm_90", "-Xcompiler=-fPIC", CALLEE]
    add(
        "fat_binary",
        made_by(NVCC, "-shared", "-cudart=none", "-Xlinker=-s,-znoseparate-code", *host),
    )
    member = add("fat_binary", made_by(NVCC, "-rdc=true", "-c", *host))
    subprocess.run(["ar", "rc", FOLDER / "fat_binary/archive", member], check=True)


def add_shader(name, text, *details):
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        Path(name).write_text(text)
        command = ["glslangValidator", "-V", "--target-env", "vulkan1.2", "-e", "main", name]
        for detail in details:
            words = bytearray(made_by(*command, *detail.split()))
            words[8] = len(detail) > 0 or len(words) % 8 == 0  # See targets/spirv.cc.
            add("spirv", bytes(words))
            if name == "scale.comp":
                add("shared", bytes(words), "scale.spv")


def shaders():
    for source in sorted((TESTS / "shaders/sources").iterdir()):
        if source.suffix in (".comp", ".vert", ".frag"):
            add_shader(source.name, source.read_text(), *(["-g", "-gVS -Od"] if ALL else []), "")
    if not ALL:
        return
    texts = [
        node.value.replace("%s", "")
        for test in sorted(TESTS.glob("shaders/test_*.py"))
        for node in ast.walk(ast.parse(test.read_text()))
        if isinstance(node, ast.Constant) and str(node.value).startswith("#version")
    ]
    import test_compute as compute

    values = "uvec4 v = bits[0]; vec4 f = reals[0]; uint a = v.x, b = v.y, c = v.z, d = v.w;"
    values += "int i = int(a), j = int(b); float x = f.x, y = f.y, z = f.z, w = f.w; mat4 m;"
    for line in (compute.INTEGERS + compute.FLOATS).split("\n"):
        body = "".join(f"results[0] = uint({each});" for each in compute.listed(line))
        texts.append(f"{compute.PRELUDE}void main() {{ {values} {body} }}")
    for text in texts:
        stage = "vert" if "gl_Position" in text else "frag" if ") out " in text else "comp"
        with contextlib.suppress(subprocess.CalledProcessError):  # Some are only parts of one.
            add_shader(f"shader.{stage}", text, "")


def saved_files():
    for path in (*TESTS.glob("report/stored/*"), *TESTS.glob("profile/saved/*")):
        add("saved_files", path.read_bytes())
    add("shared", (TESTS / "report/stored/version-1.json").read_bytes(), "report.json")
    profile = (TESTS / "profile/saved/software-v1.json").read_text()
    add("shared", profile, "profile.json")
    add("saved_files", profile.replace('"software"', '"gpu"'))
    capture = (TESTS / "forward/stored/scale-1.wgcap").read_bytes()
    add("saved_files", capture)
    plain, frame = ctypes.create_string_buffer(1 << 20), capture[12:]
    size = ctypes.CDLL("libzstd.so.1").ZSTD_decompress(plain, len(plain), frame, len(frame))
    add("saved_files", b"unpacked\n" + plain[:size])


def written_seeds():
    """Each paragraph of seeds/TARGET.txt is one."""
    for path in HERE.glob("seeds/*.txt"):
        for paragraph in path.read_text().split("\n\n"):
            commands = ("run\n", "check\n", "prof\n") if paragraph.startswith("Hello") else ("",)
            for command in commands:
                add(path.stem, command + paragraph)


shutil.rmtree(FOLDER, ignore_errors=True)
for step in (device_code, shaders, saved_files, written_seeds):
    step()
