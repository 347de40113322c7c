"""The program and the Vulkan driver that came in the wheel."""

from importlib import metadata
from pathlib import Path


def program() -> Path:
    """The command `glisten`, for a process that does not have the environment's scripts on its `PATH`."""
    return _script("glisten", "glisten.exe")


def vulkan_environment() -> dict[str, str]:
    """The variables with which Vulkan's loader finds glisten's driver alone, as under `glisten vulkan`.

    Put them in `os.environ` before a library first uses Vulkan, or in the environment of a child process.
    """
    manifest = str(_script("glisten_icd.json"))
    return {
        "VK_DRIVER_FILES": manifest,
        "VK_ICD_FILENAMES": manifest,
        "WGPU_ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER": "1",
    }


def _script(*names: str) -> Path:
    for file in metadata.files("glisten") or []:
        if file.name in names:
            return Path(str(file.locate())).resolve()
    raise FileNotFoundError(f"`{names[0]}` is missing from this installation of glisten; install the wheel again")
