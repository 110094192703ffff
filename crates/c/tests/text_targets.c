/* GLSL, MSL and WGSL through vkd3d_shader_compile(). */
#include <vkd3d_shader.h>

#include "check.h"

#define V(name) VKD3D_SHADER_##name

static const char source[] =
    "cbuffer Frame : register(b1) { float3 sky; float haze; }\n"
    "Texture2D paint : register(t2); SamplerState wrap : register(s3);\n"
    "float4 VS(float4 p : POSITION, out float4 uv : UV) : SV_Position { uv = p; return p * haze; }\n"
    "float4 PS(float2 uv : UV) : SV_Target { return paint.Sample(wrap, uv) * haze; }\n"
    "float4 Gather(float2 uv : UV) : SV_Target { return paint.Gather(wrap, uv); }\n";

static struct vkd3d_shader_code code;
static char *messages;

/* Leaves the result in `code` and `messages`, which it first frees. */
static int compile(struct vkd3d_shader_code input, int source_type, int target, const void *next)
{
    struct vkd3d_shader_compile_info info = {.type = V(STRUCTURE_TYPE_COMPILE_INFO), .next = next, .source = input,
            .source_type = source_type, .target_type = target, .log_level = V(LOG_INFO), .source_name = "test.hlsl"};

    vkd3d_shader_free_shader_code(&code);
    vkd3d_shader_free_messages(messages);
    return vkd3d_shader_compile(&info, &code, &messages);
}

static int from_hlsl(const char *profile, const char *entry, int target, const void *next)
{
    struct vkd3d_shader_hlsl_source_info hlsl = {.type = V(STRUCTURE_TYPE_HLSL_SOURCE_INFO), .next = next,
            .entry_point = entry, .profile = profile};

    return compile((struct vkd3d_shader_code){source, strlen(source)}, V(SOURCE_HLSL), target, &hlsl);
}

static bool has(const char *text) { return code.code && strstr(code.code, text); }

static void test_defaults(void)
{
    CHECK_EQUAL(from_hlsl("ps_5_0", "PS", V(TARGET_GLSL), NULL), VKD3D_OK);
    CHECK(has("#version 450") && has("float haze;") && has("layout(binding = 2) uniform sampler2D paint;"));
    CHECK_EQUAL(from_hlsl("ps_5_0", "PS", V(TARGET_MSL), NULL), VKD3D_OK);
    CHECK(has("paint [[texture(2)]]") && has("wrap [[sampler(3)]]"));
    CHECK_EQUAL(from_hlsl("ps_5_0", "PS", FERROFX_SHADER_TARGET_WGSL, NULL), VKD3D_OK);
    CHECK(has("@fragment") && has("texture_2d<f32>"));
}

static void test_options(void)
{
    struct ferrofx_shader_scan_text_binding_info found = {.type = FERROFX_SHADER_STRUCTURE_TYPE_SCAN_TEXT_BINDING_INFO};
    struct ferrofx_shader_text_target_info target = {.type = FERROFX_SHADER_STRUCTURE_TYPE_TEXT_TARGET_INFO,
            .next = &found, .version = "300es", .shifts = "t=4 b=1", .partner_entry_point = "VS"};

    CHECK_EQUAL(from_hlsl("ps_5_0", "PS", V(TARGET_GLSL), &target), VKD3D_OK);
    CHECK(has("#version 300 es") && has("in vec4 link_UV0;"));
    CHECK(found.binding_count == 2 && !strcmp(found.entry_name, "main"));
    CHECK(found.bindings[0].table == FERROFX_SHADER_TABLE_UNIFORM_BLOCK && found.bindings[0].index == 2);
    CHECK(!strcmp(found.bindings[1].target_name, "paint") && !strcmp(found.bindings[1].sampler_name, "wrap"));
    CHECK(found.bindings[1].register_index == 2 && found.bindings[1].index == 6 && found.bindings[1].count == 1);
    ferrofx_shader_free_scan_text_binding_info(&found);

    CHECK_EQUAL(from_hlsl("ps_5_0", "Gather", V(TARGET_GLSL), &target), VKD3D_ERROR_INVALID_SHADER);
    CHECK(strstr(messages, "test.hlsl(5,") && !found.bindings);
    CHECK_EQUAL(from_hlsl("ps_5_0", "PS", V(TARGET_MSL), &target), VKD3D_ERROR_INVALID_ARGUMENT);
    CHECK_EQUAL(from_hlsl("ps_5_0", "PS", FERROFX_SHADER_TARGET_WGSL, &target), VKD3D_ERROR_INVALID_ARGUMENT);

    target = (struct ferrofx_shader_text_target_info){.type = target.type, .version = "2.3", .entry_name = "place",
            .flags = FERROFX_SHADER_TEXT_FLIP_Y};
    CHECK_EQUAL(from_hlsl("vs_5_0", "VS", V(TARGET_MSL), &target), VKD3D_OK);
    CHECK(has("vertex place_out place(") && has(" = -"));
}

static void test_bytecode_with_a_map(void)
{
    static const struct vkd3d_shader_resource_binding bindings[] =
        {{V(DESCRIPTOR_TYPE_CBV), 0, 1, V(VISIBILITY_ALL), V(BINDING_FLAG_BUFFER), {0, 7, 1}}};
    static const struct vkd3d_shader_combined_resource_sampler combined =
        {0, 2, 0, 3, V(VISIBILITY_ALL), V(BINDING_FLAG_IMAGE), {0, 9, 1}};
    struct vkd3d_shader_interface_info map = {V(STRUCTURE_TYPE_INTERFACE_INFO), NULL, bindings, 1, NULL, 0, &combined, 1, NULL, 0};
    struct vkd3d_shader_code bytecode;

    CHECK_EQUAL(from_hlsl("ps_5_0", "PS", V(TARGET_DXBC_TPF), NULL), VKD3D_OK);
    bytecode = code;
    code.code = NULL;
    CHECK_EQUAL(compile(bytecode, V(SOURCE_DXBC_TPF), V(TARGET_GLSL), &map), VKD3D_OK);
    CHECK(has("layout(binding = 7, std140) uniform ps_Frame") && has("layout(binding = 9) uniform sampler2D"));
    vkd3d_shader_free_shader_code(&bytecode);
}

int main(void)
{
    test_defaults();
    test_options();
    test_bytecode_with_a_map();
    vkd3d_shader_free_shader_code(&code);
    vkd3d_shader_free_messages(messages);
    printf("%d failures\n", failures);
    return failures != 0;
}
