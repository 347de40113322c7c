#!/usr/bin/env python3
"""Uses glisten as a new user would, from projects outside the checkout.

The checks are: `rust` (the crate, the macro and the build script), `c` (the C library, with a program written for
libshaderc), `shaderc` (the shaderc crate on that library), `apis` (the ash and wgpu examples on lavapipe), `git` and
`package` (two ways to install). `git` installs the last commit. `npm` packs the npm package, which `.ci/wasm` builds.
`wheel` builds the Python package, and tries its stubs, its tests, its program and its driver.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from peers import PEERS

ROOT = Path(__file__).resolve().parent.parent
# The projects share one folder of builds, which lasts from run to run.
TARGET = ROOT / "target/outside"
SHADER = '#version 450\n#include "value.glsl"\nlayout(binding = 0) buffer B { int n; };\nvoid main() { n = VALUE; }\n'


def run(command: list[str | Path], folder: Path, given: str = "", fails: bool = False, **variables: str) -> str:
    """The command's output and messages. It must succeed, or with `fails` it must fail."""
    variables = os.environ | variables
    done = subprocess.run(command, cwd=folder, input=given, env=variables, capture_output=True, text=True, check=False)
    if (done.returncode != 0) != fails:
        sys.exit(f"{shlex.join(map(str, command))} gave status {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout + done.stderr


def cargo(words: str, folder: Path, fails: bool = False, **variables: str) -> str:
    return run(["cargo", *shlex.split(words)], folder, "", fails, CARGO_TARGET_DIR=str(TARGET), **variables)


def expect(wanted: str, output: str) -> None:
    if wanted not in output:
        sys.exit(f"wanted `{wanted}` in:\n{output}")


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def manifest(dependencies: str) -> str:
    return f'[package]\nname = "user"\nversion = "0.0.0"\nedition = "2024"\n[workspace]\n{dependencies}\n'


def rust(folder: Path) -> None:
    library, macros = (f'{{ path = "{ROOT}/crates/{name}" }}' for name in ("glisten", "macros"))
    main = """fn main() {
        let built = include_bytes!(concat!(env!("OUT_DIR"), "/deep/b.comp.spv")).as_chunks().0;
        let built: Vec<u32> = built.iter().map(|&word| u32::from_le_bytes(word)).collect();
        let embedded = glisten_macros::include_spirv!("a.comp", include = "../common");
        println!("{:?}", [embedded, &built].map(|words| words.iter().find(|&&word| word / 10 == 7654321)));
    }"""
    build = """fn main() -> Result<(), glisten::Error> {
        let mut options = glisten::Options::default();
        options.include_folders.push("other".into());
        glisten::build_folder("shaders", &options).map(drop)
    }"""
    write(folder, {
        "Cargo.toml": manifest(f"[dependencies]\nglisten-macros = {macros}\n[build-dependencies]\nglisten = {library}"),
        "src/main.rs": main, "build.rs": build, "src/a.comp": SHADER, "shaders/deep/b.comp": SHADER,
        "common/value.glsl": "#define VALUE 76543210\n", "other/value.glsl": "#define VALUE 76543211\n",
    })  # fmt: skip
    expect("[Some(76543210), Some(76543211)]", cargo("run", folder))
    write(folder, {"common/value.glsl": "#extension GL_unheard_of : enable\n#define VALUE 76543212\n"})
    output = cargo("run", folder)
    expect("[Some(76543212), Some(76543211)]", output)
    expect("value.glsl:1:", output)
    write(folder, {"other/value.glsl": "#define VALUE 76543213\n"})
    expect("[Some(76543212), Some(76543213)]", cargo("run", folder))
    if "Compiling" in cargo("build", folder):
        sys.exit("the project was built again although nothing changed")
    write(folder, {"common/value.glsl": "#define VALUE unknown\n"})
    expect("error: src/a.comp:4:19: ", cargo("build", folder, fails=True))
    write(folder, {"other/value.glsl": "#define VALUE unknown\n"})
    expect("b.comp:4:19: error: ", cargo("build", folder, fails=True))


def install_library(folder: Path) -> Path:
    run([ROOT / "crates/capi/install.sh", folder / "prefix"], folder)
    return folder / "prefix/lib"


def c(folder: Path) -> None:
    libraries = install_library(folder)
    write(folder, {"a.comp": SHADER, "value.glsl": "#define VALUE 1\n"})
    for package in "shaderc", "shaderc_combined":
        flags = run(["pkg-config", "--cflags", "--libs", package], folder, PKG_CONFIG_PATH=f"{libraries}/pkgconfig")
        for source in ROOT / "crates/capi/tests/shaderc.c", ROOT / "bench/shaderc_batch.c":
            run(["cc", "-Wall", "-Werror", source, "-o", source.stem, *shlex.split(flags), f"-Wl,-rpath,{libraries}"], folder)
        run([folder / "shaderc"], folder)
        run([folder / "shaderc_batch"], folder, f"a.comp\t-O\t-o\t{package}.spv\n")
        run([PEERS / "bin/spirv-val", f"{package}.spv"], folder)
    # A program that was built with shaderc's own header and library must load ours.
    source = ROOT / "crates/capi/tests/shaderc.c"
    linked = [f"-L{PEERS}/lib", f"-Wl,-rpath-link,{PEERS}/lib", "-lshaderc", f"-Wl,-rpath,{libraries}"]
    run(["cc", source, f"-I{PEERS}/include", *linked, "-o", "theirs"], folder)
    expect(str(libraries), run(["ldd", "theirs"], folder))
    run([folder / "theirs"], folder)


def shaderc(folder: Path) -> None:
    libraries = str(install_library(folder))
    main = r"""fn main() {
        let mut options = shaderc::CompileOptions::new().unwrap();
        options.set_include_callback(|name, _, _, _| {
            Ok(shaderc::ResolvedInclude { resolved_name: name.into(), content: "#define VALUE 77".into() })
        });
        let (compiler, kind) = (shaderc::Compiler::new().unwrap(), shaderc::ShaderKind::Compute);
        let module = compiler.compile_into_spirv(include_str!("a.comp"), kind, "a.comp", "main", Some(&options)).unwrap();
        println!("{} {}", module.as_binary().contains(&77), compiler.compile_into_spirv("x", kind, "b", "main", None).is_err());
    }"""
    write(folder, {"Cargo.toml": manifest('[dependencies]\nshaderc = "0.10"'), "src/main.rs": main, "src/a.comp": SHADER})
    expect("true true", cargo("run", folder, SHADERC_LIB_DIR=libraries, LD_LIBRARY_PATH=libraries))


def apis(_: Path) -> None:
    project, driver = ROOT / "examples/apis", next((PEERS / "share/vulkan/icd.d").glob("lvp_icd.*.json"))
    cargo("fmt --check", project)
    cargo("clippy --locked -- -D warnings", project)
    cargo("build --locked", project)
    for name in "with_ash", "with_wgpu":
        output = run([TARGET / "debug" / name], project, VK_DRIVER_FILES=str(driver), LD_LIBRARY_PATH=f"{PEERS}/lib")
        expect("[0, 1, 4, 9, 16, 25, 36, 49]", output)


def try_installed(folder: Path) -> None:
    write(folder, {"a.comp": SHADER, "value.glsl": "#define VALUE 42\n"})
    run([folder / "root/bin/glisten", "link"], folder)
    run([folder / "root/bin/glslc", "a.comp", "-o", "a.spv"], folder)
    expect("n = 42", run([folder / "root/bin/glisten", "run", "a.spv", "--bind", "B=zeros:4", "--print", "B"], folder))


def git(folder: Path) -> None:
    # Without a revision, Cargo takes what it built from an earlier commit for fresh.
    commit = run(["git", "rev-parse", "HEAD"], ROOT).strip()
    cargo(f"install --debug --locked --root root --git {ROOT.as_uri()} --rev {commit} glisten-cli", folder)
    try_installed(folder)


def package(folder: Path) -> None:
    cargo("package --workspace --exclude glisten-agree --exclude glisten-draw-bench --exclude glisten-vulkan-host --exclude glisten-wasm --exclude glisten-python --locked --no-verify --allow-dirty", ROOT)
    for archive in (TARGET / "package").glob("*.crate"):
        with tarfile.open(archive) as files:
            files.extractall(folder / "crates", filter="data")
    crates = {path.name.rpartition("-")[0]: path for path in (folder / "crates").iterdir()}
    patches = "".join(f'{name} = {{ path = "{path}" }}\n' for name, path in crates.items())
    write(folder, {".cargo/config.toml": f"[patch.crates-io]\n{patches}"})
    cargo(f"install --debug --root root --path {crates['glisten-cli']}", folder)
    try_installed(folder)


def npm(folder: Path) -> None:
    run(["npm", "pack", ROOT / "web/package"], folder)
    [archive] = folder.glob("*.tgz")
    if archive.stat().st_size >= 3_000_000:
        sys.exit(f"{archive.name} has {archive.stat().st_size} bytes, and must be under 3 MB")
    main = """
        import { load, type Source } from 'glisten';
        const glisten = await load();
        const source: Source = { name: 'a.comp', code: SHADER };
        const options = { files: { 'value.glsl': '#define VALUE 42' } };
        export const words: Uint32Array = glisten.compile(source, options).code;
        export const wgsl: string = glisten.translate(source, 'wgsl', options).code;
        // @ts-expect-error: there is no such language.
        export const wrong = () => glisten.translate(source, 'cobol');
    """
    user = """
        import { writeFileSync } from 'node:fs';
        import { wgsl, words } from './main.js';
        writeFileSync('a.spv', words);
        console.log(wgsl);
    """
    write(folder, {"package.json": '{"type": "module"}', "main.ts": main.replace("SHADER", repr(SHADER)), "user.js": user})
    run(["npm", "install", "--offline", "--no-audit", archive], folder)
    run([ROOT / "web/node_modules/.bin/tsc", "--strict", "--module", "nodenext", "main.ts"], folder)
    expect("n = 42", run(["node", "user.js"], folder))
    run([PEERS / "bin/spirv-val", "a.spv"], folder)


def wheel(folder: Path) -> None:
    project, scripts = ROOT / "crates/python", folder / "root/bin"
    run([sys.executable, "-m", "venv", "root"], folder)
    build: list[str | Path] = [scripts / "pip", "wheel", "--no-deps", "--config-settings", "profile=dev", project]
    run(build, folder, CARGO_TARGET_DIR=str(TARGET))
    run([scripts / "pip", "install", *folder.glob("*.whl"), "pytest", "mypy", "pillow", "ipython", "wgpu"], folder)
    try_installed(folder)
    run([scripts / "stubtest", "glisten._native"], folder)
    tests = [project / "tests", ROOT / "examples/test_shaders.py"]
    run([scripts / "pytest", "-q", "-p", "no:cacheprovider", *tests], folder, LD_LIBRARY_PATH=f"{PEERS}/lib")


CHECKS: dict[str, Callable[[Path], None]] = {
    check.__name__: check for check in (rust, c, shaderc, apis, git, package, npm, wheel)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="+", choices=CHECKS)
    for name in parser.parse_args().checks:
        with tempfile.TemporaryDirectory() as folder:
            start = time.monotonic()
            CHECKS[name](Path(folder))
        print(f"{name} passed in {time.monotonic() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main()
