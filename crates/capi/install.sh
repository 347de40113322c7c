#!/bin/sh
# Builds the C library, and installs it under a prefix with the names that libshaderc has.
set -eu
[ $# = 1 ] || { echo "usage: $0 PREFIX" >&2; exit 2; }
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1/lib/pkgconfig" "$1/include/shaderc"
prefix=$(cd "$1" && pwd)
cd "$here/../.."
cargo build --release --locked -p glisten-capi
built=${CARGO_TARGET_DIR:-target}/release
case $(uname) in
Darwin) ending=dylib numbered=.1.dylib system= ;;
*) ending=so numbered=.so.1 system='-lpthread -ldl -lm' ;;
esac

install "$built/libshaderc_shared.$ending" "$prefix/lib"
# A program that was linked to libshaderc asks for one of the numbered names.
for name in "libshaderc.$ending" "libshaderc$numbered" "libshaderc_shared$numbered"; do
    ln -sf "libshaderc_shared.$ending" "$prefix/lib/$name"
done
install -m 644 "$built/libshaderc_shared.a" "$prefix/lib/libshaderc_combined.a"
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
describe shaderc -lshaderc_shared
describe shaderc_combined "-lshaderc_combined $system"
