// Uses the library as a C program does. tools/check_outside.py builds it against an installed copy.
#include <assert.h>
#include <shaderc/shaderc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local int open_results, deepest;

static shaderc_include_result *resolve(void *data, const char *name, int type, const char *from, size_t depth) {
    shaderc_include_result *result = calloc(1, sizeof *result);
    const char *text = !strcmp(name, "outer") ? "#include <inner>\n" : !strcmp(name, "inner") ? data : NULL;
    assert(!text || (type == shaderc_include_type_standard) == !strcmp(from, "outer"));
    result->source_name = strdup(text ? name : "");
    result->source_name_length = strlen(result->source_name);
    result->content = text ? text : "not in the archive";
    result->content_length = strlen(result->content);
    open_results++;
    deepest = (int)depth > deepest ? (int)depth : deepest;
    return result;
}

static void release(void *data, shaderc_include_result *result) {
    (void)data;
    free((void *)result->source_name);
    free(result);
    open_results--;
}

typedef shaderc_compilation_result_t Compile(shaderc_compiler_t, const char *, size_t, shaderc_shader_kind, const char *,
                                             const char *, shaderc_compile_options_t);

// `wanted` must be in the output, or for a failure in the messages.
static void expect(Compile *compile, const char *source, shaderc_shader_kind kind, shaderc_compile_options_t options,
                   shaderc_compilation_status status, const char *wanted) {
    shaderc_compiler_t compiler = shaderc_compiler_initialize();
    shaderc_compilation_result_t result = compile(compiler, source, strlen(source), kind, "test", "main", options);
    const char *text = status ? shaderc_result_get_error_message(result) : shaderc_result_get_bytes(result);
    if (shaderc_result_get_compilation_status(result) != status || !strstr(text, wanted)) {
        fprintf(stderr, "wanted `%s` from:\n%s\ngot:\n%s%s", wanted, source, text, shaderc_result_get_error_message(result));
        exit(1);
    }
    assert((shaderc_result_get_num_errors(result) > 0) == (shaderc_result_get_length(result) == 0));
    shaderc_result_release(result);
    shaderc_compiler_release(compiler);
}

int main(void) {
    Compile *assembly = shaderc_compile_into_spv_assembly;
    const char *empty = "#version 450\nvoid main() {}";
    expect(shaderc_compile_into_spv, empty, shaderc_compute_shader, NULL, 0, "\x03\x02\x23\x07");
    expect(assembly, empty, shaderc_glsl_infer_from_source, NULL, shaderc_compilation_status_invalid_stage, "test: error");
    expect(assembly, "#version 450\n#pragma shader_stage(fragment)\nvoid main() {}", shaderc_glsl_default_vertex_shader, NULL, 0, "Fragment");
    expect(assembly, "#version 450\nvoid main() { x; }", shaderc_vertex_shader, NULL, 2, "test:2: error: ");

    shaderc_compile_options_t first = shaderc_compile_options_initialize();
    shaderc_compile_options_add_macro_definition(first, "SIZE!", 4, "1", 1);
    shaderc_compile_options_add_macro_definition(first, "SIZE", 4, "77", 2);
    shaderc_compile_options_set_include_callbacks(first, resolve, release, "layout(local_size_x = SIZE) in;");
    shaderc_compile_options_t options = shaderc_compile_options_clone(first);
    shaderc_compile_options_release(first);
    const char *including = "#version 450\n#include \"outer\"\n#include \"outer\"\nvoid main() {}";
    expect(assembly, including, shaderc_compute_shader, options, 0, "LocalSize 77 1 1");
    expect(shaderc_compile_into_preprocessed_text, including, shaderc_compute_shader, options, 0, "= 77");
    expect(assembly, "#version 450\n#include \"other\"\n", shaderc_compute_shader, options, 2, "not in the archive");
    assert(open_results == 0 && deepest == 2);

    shaderc_compile_options_set_limit(options, shaderc_limit_max_compute_work_group_size_x, 64);
    expect(assembly, including, shaderc_compute_shader, options, 2, "inner:1: error");
    shaderc_compile_options_set_target_env(options, shaderc_target_env_vulkan, shaderc_env_version_vulkan_1_2);
    shaderc_compile_options_set_binding_base_for_stage(options, shaderc_mesh_shader, shaderc_uniform_kind_buffer, 90);
    shaderc_compile_options_set_binding_base_for_stage(options, shaderc_vertex_shader, shaderc_uniform_kind_buffer, 40);
    const char *block = "#version 450\nlayout(binding = 2) uniform B { vec4 p; };\nvoid main() { gl_Position = p; }";
    expect(assembly, block, shaderc_vertex_shader, options, 0, "Binding 42");
    expect(assembly, block, shaderc_vertex_shader, options, 0, "Version: 1.5");
    shaderc_compile_options_set_source_language(options, shaderc_source_language_hlsl);
    const char *hlsl = "cbuffer B : register(b2) { float4 p; }\nfloat4 main() : SV_Position { return p; }";
    expect(assembly, hlsl, shaderc_vertex_shader, options, 0, "Binding 42");
    shaderc_compile_options_set_hlsl_register_set_and_binding(options, "b2", "1", "7");
    expect(assembly, hlsl, shaderc_vertex_shader, options, 0, "Binding 7");
    shaderc_compile_options_release(options);

    shaderc_compilation_result_t assembled = shaderc_assemble_into_spv(NULL, "OpCapability Shader", 19, NULL);
    assert(shaderc_result_get_length(assembled) == 28 && ((const uint32_t *)shaderc_result_get_bytes(assembled))[6] == 1);
    shaderc_result_release(assembled);
    int version;
    shaderc_profile profile;
    assert(shaderc_parse_version_profile("310es", &version, &profile) && version == 310 && profile == shaderc_profile_es);
    assert(!shaderc_parse_version_profile("451core", &version, &profile));
    assert(shaderc_result_get_compilation_status(NULL) == shaderc_compilation_status_null_result_object);
    return 0;
}
