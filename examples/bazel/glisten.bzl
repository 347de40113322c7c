"""Rules that compile shaders with glisten."""

ShaderLibraryInfo = provider(
    "What a shader may include.",
    fields = {
        "headers": "depset of files",
        "include_folders": "depset of paths from the execution root",
    },
)

def _gather(ctx, headers = [], include_folders = []):
    libraries = [dep[ShaderLibraryInfo] for dep in ctx.attr.deps]
    return ShaderLibraryInfo(
        headers = depset(headers, transitive = [library.headers for library in libraries]),
        include_folders = depset(include_folders, transitive = [library.include_folders for library in libraries]),
    )

def _shader_library(ctx):
    # A generated header lies under another root than the sources.
    folders = [
        "/".join([part for part in [root, ctx.label.workspace_root, ctx.label.package, folder] if part]) or "."
        for folder in ctx.attr.includes
        for root in ["", ctx.bin_dir.path]
    ]
    return [_gather(ctx, ctx.files.hdrs, folders)]

shader_library = rule(
    doc = "Files that shaders include or import.",
    implementation = _shader_library,
    attrs = {
        "hdrs": attr.label_list(allow_files = True),
        "includes": attr.string_list(doc = "Folders to search, from this package."),
        "deps": attr.label_list(providers = [ShaderLibraryInfo]),
    },
)

def _shader(ctx):
    included = _gather(ctx)
    output = ctx.actions.declare_file(ctx.label.name + "." + (ctx.attr.emit or "spv"))

    # Every path is relative to the execution root, so the checkout's place is in neither the action nor its output.
    args = ctx.actions.args()
    args.add("compile")
    args.add_all(included.include_folders, before_each = "-I")
    args.add_all(ctx.attr.defines, format_each = "-D%s")
    if ctx.attr.emit:
        args.add("--emit", ctx.attr.emit)
    args.add_all(ctx.attr.flags)
    args.add(ctx.file.src)
    args.add("-o", output)
    ctx.actions.run(
        executable = ctx.executable._glisten,
        arguments = [args],
        inputs = depset([ctx.file.src], transitive = [included.headers]),
        outputs = [output],
        mnemonic = "Shader",
        progress_message = "Compiling shader %{label}",
    )
    return [DefaultInfo(files = depset([output]))]

shader = rule(
    doc = "One shader in GLSL, HLSL or Slang, as NAME.spv or in the language of `emit`.",
    implementation = _shader,
    attrs = {
        "src": attr.label(allow_single_file = True, mandatory = True),
        "deps": attr.label_list(providers = [ShaderLibraryInfo]),
        "defines": attr.string_list(),
        "emit": attr.string(values = ["", "glsl", "hlsl", "msl", "wgsl"]),
        "flags": attr.string_list(doc = "Those of `glisten compile`."),
        "_glisten": attr.label(default = "@glisten//:glisten", allow_single_file = True, executable = True, cfg = "exec"),
    },
)

def _glisten_on_path(ctx):
    ctx.getenv("PATH")
    program = ctx.which("glisten")
    if not program:
        fail("glisten is not on the PATH")
    ctx.symlink(program, "glisten")
    ctx.file("BUILD.bazel", 'exports_files(["glisten"])\n')

glisten_on_path = repository_rule(
    doc = "Makes the installed program an input, so that its bytes are part of each action's key and go to remote workers.",
    implementation = _glisten_on_path,
    local = True,
)
