#!/bin/sh
# Builds the Vulkan driver, and installs it beside the program `glisten`, or in the given folder.
# On Windows, run it in Git Bash.
set -eu
[ $# -le 1 ] || { echo "usage: $0 [FOLDER_OF_GLISTEN]" >&2; exit 2; }
program=${1:+$1/}glisten
found=$(command -v "$program") || { echo "$0: cannot find $program; install it first" >&2; exit 2; }
folder=$(dirname "$(realpath "$found")")
cd "$(dirname "$0")/../.."
cargo build --release --locked -p glisten-vulkan
case $(uname) in
Darwin) library=libvulkan_glisten.dylib ;;
MINGW* | MSYS* | CYGWIN*) library=vulkan_glisten.dll ;;
*) library=libvulkan_glisten.so ;;
esac
install "${CARGO_TARGET_DIR:-target}/release/$library" "$folder"
"$folder/glisten" vulkan --manifest
