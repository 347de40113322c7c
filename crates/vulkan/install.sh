#!/bin/sh
# Builds the Vulkan driver, and installs it beside the program `glisten`, or in the given folder.
set -eu
[ $# -le 1 ] || { echo "usage: $0 [FOLDER_OF_GLISTEN]" >&2; exit 2; }
program=${1:+$1/}glisten
found=$(command -v "$program") || { echo "$0: cannot find $program; install it first" >&2; exit 2; }
folder=$(dirname "$(realpath "$found")")
cd "$(dirname "$0")/../.."
cargo build --release --locked -p glisten-vulkan
case $(uname) in
Darwin) ending=dylib ;;
*) ending=so ;;
esac
install "${CARGO_TARGET_DIR:-target}/release/libvulkan_glisten.$ending" "$folder"
"$folder/glisten" vulkan --manifest
