#!/bin/sh
# Builds the C library, and installs it under a prefix with the names that libshaderc has.
# On Windows, run it in Git Bash.
set -eu
[ $# = 1 ] || { echo "usage: $0 PREFIX" >&2; exit 2; }
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1/lib/pkgconfig" "$1/include/shaderc"
prefix=$(cd "$1" && pwd)
cd "$here/../.."
cargo build --release --locked -p glisten-capi
built=${CARGO_TARGET_DIR:-target}/release

# Takes the ending of a shared library, and that of a numbered one.
install_on_unix() {
    install "$built/libshaderc_shared$1" "$prefix/lib"
    # A program that was linked to libshaderc asks for one of the numbered names.
    for name in "libshaderc$1" "libshaderc$2" "libshaderc_shared$2"; do
        ln -sf "libshaderc_shared$1" "$prefix/lib/$name"
    done
    install -m 644 "$built/libshaderc_shared.a" "$prefix/lib/libshaderc_combined.a"
}

case $(uname) in
Darwin)
    install_on_unix .dylib .1.dylib
    # A program looks for the library under the name that this records, which is at first its place in the build.
    install_name_tool -id @rpath/libshaderc_shared.1.dylib "$prefix/lib/libshaderc_shared.dylib"
    codesign --force --sign - "$prefix/lib/libshaderc_shared.dylib"
    # shellcheck disable=SC2016 # pkg-config expands it.
    shared='-Wl,-rpath,${prefix}/lib' system=-liconv
    ;;
MINGW* | MSYS* | CYGWIN*)
    mkdir -p "$prefix/bin"
    cp "$built/shaderc_shared.dll" "$prefix/bin"
    cp "$built/shaderc_shared.dll.lib" "$prefix/lib/shaderc_shared.lib"
    cp "$built/shaderc_shared.lib" "$prefix/lib/shaderc_combined.lib"
    prefix=$(cygpath -m "$prefix")
    shared='' system='-lkernel32 -lntdll -luserenv -lws2_32 -ldbghelp'
    ;;
*)
    install_on_unix .so .so.1
    shared='' system='-lpthread -ldl -lm'
    ;;
esac
install -m 644 "$here/include/shaderc/shaderc.h" "$prefix/include/shaderc"

describe() {
    cat >"$prefix/lib/pkgconfig/$1.pc" <<END
prefix=$(echo "$prefix" | sed 's/ /\\ /g')

Name: $1
Description: glisten, with the interface of libshaderc
Version: 2026.3
Cflags: -I\${prefix}/include
Libs: -L\${prefix}/lib $2
END
}
describe shaderc "-lshaderc_shared${shared:+ $shared}"
describe shaderc_combined "-lshaderc_combined $system"
