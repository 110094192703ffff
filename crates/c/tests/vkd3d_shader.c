/* The vkd3d-shader API. */
#include <vkd3d_shader.h>

#include "check.h"

#define TYPE(name) .type = VKD3D_SHADER_STRUCTURE_TYPE_##name
#define STRUCT(name) struct vkd3d_shader_##name
#define V(name) VKD3D_SHADER_##name

enum { ANY = -1, OP_EXECUTION_MODE = 16, OP_VARIABLE = 59, OP_DECORATE = 71, OP_KILL = 252 };
enum { SPEC_ID = 1, LOCATION = 30, INDEX = 32, BINDING = 33, SET = 34, XFB_STRIDE = 37 };
enum { SPACING_FRACTIONAL_ODD = 3, PUSH_CONSTANT = 9 };

static const char pixel_shader[] =
    "cbuffer C : register(b1) { float4 tint; }\n"
    "Texture2D image : register(t2); SamplerComparisonState shadow : register(s3);\n"
    "RWByteAddressBuffer totals : register(u2); AppendStructuredBuffer<uint> list : register(u3);\n"
    "float4 main(float4 at : SV_Position, float2 uv : TEXCOORD1) : SV_Target\n"
    "{ totals.InterlockedAdd(0, 1); list.Append(2); return tint * image.SampleCmp(shadow, uv, at.z); }\n";

/* Whether the module has an instruction whose second and third operands are these. */
static bool has(STRUCT(code) module, int opcode, int second, int third)
{
    const uint32_t *word = (const uint32_t *)module.code + 5, *end = word - 5 + module.size / 4;
    for (; word < end; word += *word >> 16)
        if ((int)(*word & 0xffff) == opcode && (second == ANY || (int)word[2] == second) && (third == ANY || (int)word[3] == third))
            return true;
    return false;
}

static STRUCT(compile_info) request(const void *next, STRUCT(code) source, int source_type, int target_type)
{
    return (STRUCT(compile_info)){TYPE(COMPILE_INFO), .next = next, .source = source, .source_type = source_type,
            .target_type = target_type, .log_level = V(LOG_INFO), .source_name = "test.hlsl"};
}

static STRUCT(compile_info) with_option(STRUCT(compile_info) info, const STRUCT(compile_option) *option)
{
    info.options = option;
    info.option_count = 1;
    return info;
}

static STRUCT(code) text(const char *string) { return (STRUCT(code)){string, strlen(string)}; }

static STRUCT(code) compile(STRUCT(compile_info) info)
{
    STRUCT(code) code;
    char *messages;
    CHECK_EQUAL(vkd3d_shader_compile(&info, &code, &messages), VKD3D_OK);
    if (messages)
        puts(messages), exit(1);
    return code;
}

static STRUCT(code) from_hlsl(const char *source, const char *profile, int target, const void *next)
{
    STRUCT(hlsl_source_info) hlsl = {TYPE(HLSL_SOURCE_INFO), .next = next, .profile = profile};
    return compile(request(&hlsl, text(source), V(SOURCE_HLSL), target));
}

static void check_refusal(STRUCT(compile_info) info, int status, const char *wanted)
{
    STRUCT(code) code;
    char *messages;
    CHECK_EQUAL(vkd3d_shader_compile(&info, &code, &messages), status);
    CHECK(messages && strstr(messages, wanted) && !code.code);
    vkd3d_shader_free_messages(messages);
}

static void test_refusals(STRUCT(code) dxbc)
{
    STRUCT(hlsl_source_info) hlsl = {TYPE(HLSL_SOURCE_INFO), .profile = "ps_5_0"};
    STRUCT(code) truncated = {dxbc.code, dxbc.size - 4}, code;
    STRUCT(compile_info) quiet = request(&hlsl, text("x"), V(SOURCE_HLSL), V(TARGET_DXBC_TPF));
    char *messages;

    check_refusal(quiet, VKD3D_ERROR_INVALID_SHADER, "test.hlsl(1,1): error X3000");
    check_refusal(request(NULL, text(""), V(SOURCE_HLSL), V(TARGET_DXBC_TPF)), VKD3D_ERROR_INVALID_ARGUMENT, "profile");
    check_refusal(request(&hlsl, text(""), V(SOURCE_HLSL), V(TARGET_D3D_BYTECODE)), VKD3D_ERROR_INVALID_ARGUMENT, "ps_5_0");
    check_refusal(request(NULL, dxbc, V(SOURCE_DXBC_DXIL), V(TARGET_SPIRV_BINARY)), VKD3D_ERROR_INVALID_ARGUMENT, "source_type");
    check_refusal(request(NULL, dxbc, V(SOURCE_DXBC_TPF), V(TARGET_FX)), VKD3D_ERROR_NOT_IMPLEMENTED, "target");
    check_refusal(request(NULL, truncated, V(SOURCE_DXBC_TPF), V(TARGET_SPIRV_BINARY)), VKD3D_ERROR_INVALID_SHADER, "truncated");
    check_refusal(request(&hlsl, (STRUCT(code)){"x", ~(size_t)0}, V(SOURCE_HLSL), V(TARGET_DXBC_TPF)), VKD3D_ERROR_INVALID_ARGUMENT, "size");
    check_refusal(request(&(STRUCT(hlsl_source_info)){.type = 99}, dxbc, V(SOURCE_DXBC_TPF), V(TARGET_D3D_ASM)), VKD3D_ERROR_NOT_IMPLEMENTED, "type 99");
    check_refusal(with_option(quiet, &(STRUCT(compile_option)){98, 1}), VKD3D_ERROR_NOT_IMPLEMENTED, "option 98");
    hlsl.profile = "ps_6_0";
    check_refusal(request(&hlsl, text(""), V(SOURCE_HLSL), V(TARGET_DXBC_TPF)), VKD3D_ERROR_INVALID_ARGUMENT, "ps_6_0");
    quiet.log_level = V(LOG_NONE);
    CHECK(vkd3d_shader_compile(&quiet, &code, &messages) < 0 && !messages);
    CHECK_EQUAL(vkd3d_shader_compile(NULL, &code, NULL), VKD3D_ERROR_INVALID_ARGUMENT);
    CHECK_EQUAL(vkd3d_shader_compile(&quiet, NULL, NULL), VKD3D_ERROR_INVALID_ARGUMENT);
}

static void test_scan(STRUCT(code) dxbc)
{
    static const STRUCT(descriptor_info) expected[] =
    {
        {V(DESCRIPTOR_TYPE_CBV), 0, 1, V(RESOURCE_BUFFER), V(RESOURCE_DATA_UINT), 0, 1},
        {V(DESCRIPTOR_TYPE_SAMPLER), 0, 3, V(RESOURCE_NONE), V(RESOURCE_DATA_NONE), V(DESCRIPTOR_INFO_FLAG_SAMPLER_COMPARISON_MODE), 1},
        {V(DESCRIPTOR_TYPE_SRV), 0, 2, V(RESOURCE_TEXTURE_2D), V(RESOURCE_DATA_FLOAT), 0, 1},
        {V(DESCRIPTOR_TYPE_UAV), 0, 2, V(RESOURCE_BUFFER), V(RESOURCE_DATA_UINT), 0x1a, 1},
        {V(DESCRIPTOR_TYPE_UAV), 0, 3, V(RESOURCE_BUFFER), V(RESOURCE_DATA_UINT), V(DESCRIPTOR_INFO_FLAG_UAV_COUNTER), 1},
    };
    STRUCT(scan_descriptor_info) descriptors = {TYPE(SCAN_DESCRIPTOR_INFO)};
    STRUCT(scan_signature_info) signatures = {TYPE(SCAN_SIGNATURE_INFO), .next = &descriptors};
    STRUCT(scan_combined_resource_sampler_info) pairs = {TYPE(SCAN_COMBINED_RESOURCE_SAMPLER_INFO), .next = &signatures};
    STRUCT(compile_info) info = request(&pairs, dxbc, V(SOURCE_DXBC_TPF), V(TARGET_NONE));
    STRUCT(signature) inputs;

    CHECK_EQUAL(vkd3d_shader_scan(&info, NULL), VKD3D_OK);
    CHECK(descriptors.descriptor_count == COUNT(expected) && !memcmp(descriptors.descriptors, expected, sizeof(expected)));
    CHECK(pairs.combined_sampler_count == 1 && pairs.combined_samplers->resource_index == 2 && pairs.combined_samplers->sampler_index == 3);
    CHECK(signatures.output.elements->sysval_semantic == V(SV_TARGET) && signatures.output.elements->used_mask == 0xf);
    CHECK_EQUAL(vkd3d_shader_parse_input_signature(&dxbc, &inputs, NULL), VKD3D_OK);
    CHECK(vkd3d_shader_find_signature_element(&inputs, "texcoord", 1, 0) == &inputs.elements[1]);
    CHECK(inputs.elements[0].used_mask == 4 && !vkd3d_shader_find_signature_element(&inputs, "texcoord", 0, 0));
    vkd3d_shader_free_shader_signature(&inputs);
    vkd3d_shader_free_scan_descriptor_info(&descriptors);
    vkd3d_shader_free_scan_signature_info(&signatures);
    vkd3d_shader_free_scan_combined_resource_sampler_info(&pairs);
}

static void test_bindings(STRUCT(code) dxbc)
{
    static const STRUCT(resource_binding) bindings[] =
    {
        {V(DESCRIPTOR_TYPE_UAV), 0, 2, V(VISIBILITY_VERTEX), V(BINDING_FLAG_BUFFER), {9, 90, 1}},
        {V(DESCRIPTOR_TYPE_UAV), 0, 2, V(VISIBILITY_PIXEL), V(BINDING_FLAG_IMAGE), {9, 91, 1}},
        {V(DESCRIPTOR_TYPE_UAV), 0, 2, V(VISIBILITY_PIXEL), V(BINDING_FLAG_BUFFER), {2, 20, 1}},
        {V(DESCRIPTOR_TYPE_UAV), 0, 3, V(VISIBILITY_ALL), V(BINDING_FLAG_BUFFER), {2, 21, 1}},
    };
    static const STRUCT(combined_resource_sampler) combined = {0, 2, 0, 3, V(VISIBILITY_ALL), V(BINDING_FLAG_IMAGE), {3, 30, 1}};
    static const STRUCT(uav_counter_binding) counter = {0, 3, V(VISIBILITY_ALL), {4, 40, 1}, 0};
    static const STRUCT(push_constant_buffer) pushed = {0, 1, V(VISIBILITY_ALL), 0, 16};
    STRUCT(interface_info) map = {TYPE(INTERFACE_INFO), NULL, bindings, COUNT(bindings), &pushed, 1, &combined, 1, &counter, 1};

    STRUCT(code) module = compile(request(&map, dxbc, V(SOURCE_DXBC_TPF), V(TARGET_SPIRV_BINARY)));
    CHECK(has(module, OP_DECORATE, BINDING, 20) && has(module, OP_DECORATE, BINDING, 30) && has(module, OP_DECORATE, BINDING, 40));
    CHECK(!has(module, OP_DECORATE, SET, 9) && has(module, OP_VARIABLE, ANY, PUSH_CONSTANT));
    vkd3d_shader_free_shader_code(&module);
    map.binding_count = 3;
    check_refusal(request(&map, dxbc, V(SOURCE_DXBC_TPF), V(TARGET_SPIRV_BINARY)), VKD3D_ERROR_INVALID_SHADER, "u3");

    module = compile(request(NULL, dxbc, V(SOURCE_DXBC_TPF), V(TARGET_SPIRV_BINARY)));
    CHECK(has(module, OP_DECORATE, BINDING, 5) && !has(module, OP_DECORATE, BINDING, 6));
    vkd3d_shader_free_shader_code(&module);
}

static void test_pipeline_state(void)
{
    static const STRUCT(parameter1) alpha_test[] =
    {
        {V(PARAMETER_NAME_ALPHA_TEST_FUNC), V(PARAMETER_TYPE_IMMEDIATE_CONSTANT), V(PARAMETER_DATA_TYPE_UINT32),
                {.immediate_constant.u.u32 = V(COMPARISON_FUNC_GREATER)}},
        {V(PARAMETER_NAME_ALPHA_TEST_REF), V(PARAMETER_TYPE_SPECIALIZATION_CONSTANT), V(PARAMETER_DATA_TYPE_FLOAT32),
                {.specialization_constant.id = 17}},
    };
    static const STRUCT(transform_feedback_element) position = {0, "SV_Position", 0, 0, 4, 0};
    static const unsigned stride = 48;
    STRUCT(parameter_info) parameters = {TYPE(PARAMETER_INFO), NULL, alpha_test, COUNT(alpha_test)};
    STRUCT(spirv_target_info) target = {TYPE(SPIRV_TARGET_INFO), .next = &parameters, .dual_source_blending = true};
    STRUCT(transform_feedback_info) feedback = {TYPE(TRANSFORM_FEEDBACK_INFO), NULL, &position, 1, &stride, 1};
    STRUCT(spirv_domain_shader_target_info) domain = {TYPE(SPIRV_DOMAIN_SHADER_TARGET_INFO), &feedback,
            V(TESSELLATOR_OUTPUT_TRIANGLE_CW), V(TESSELLATOR_PARTITIONING_FRACTIONAL_ODD)};
    STRUCT(scan_thread_group_size_info) group = {TYPE(SCAN_THREAD_GROUP_SIZE_INFO)};

    STRUCT(code) code = from_hlsl("void main(float4 c : COLOR, out float4 o[2] : SV_Target) { o[0] = c; o[1] = -c; }",
            "ps_4_0", V(TARGET_SPIRV_BINARY), &target);
    CHECK(has(code, OP_DECORATE, SPEC_ID, 17) && has(code, OP_KILL, ANY, ANY) && has(code, OP_DECORATE, INDEX, 1));
    vkd3d_shader_free_shader_code(&code);
    code = from_hlsl("[domain(\"isoline\")] float4 main(float t[2] : SV_TessFactor, float2 at : SV_DomainLocation)"
            " : SV_Position { return at.xyxy; }", "ds_5_0", V(TARGET_SPIRV_BINARY), &domain);
    CHECK(has(code, OP_EXECUTION_MODE, SPACING_FRACTIONAL_ODD, ANY) && has(code, OP_DECORATE, XFB_STRIDE, 48));
    vkd3d_shader_free_shader_code(&code);
    code = from_hlsl("[numthreads(2, 3, 4)] void main() {}", "cs_5_0", V(TARGET_D3D_ASM), &group);
    CHECK(strstr(code.code, "dcl_thread_group 2, 3, 4") && group.x == 2 && group.y == 3 && group.z == 4);
    vkd3d_shader_free_shader_code(&code);
}

static void test_bump_mapping(void)
{
    enum { OP_F_DIV = 136 };
    /* ps_1_1; tex t0; texbeml t1, t0; mov r0, t1 */
    static const uint32_t tokens[] = {0xffff0101, 0x42, 0xb00f0000, 0x44, 0xb00f0001, 0xb0e40000, 0x1, 0x800f0000, 0xb0e40001, 0xffff};
    static const STRUCT(parameter1) state[] =
    {
        {V(PARAMETER_NAME_BUMP_MATRIX_1), V(PARAMETER_TYPE_SPECIALIZATION_CONSTANT), V(PARAMETER_DATA_TYPE_FLOAT32_VEC4), {.specialization_constant.id = 10}},
        {V(PARAMETER_NAME_BUMP_LUMINANCE_SCALE_1), V(PARAMETER_TYPE_SPECIALIZATION_CONSTANT), V(PARAMETER_DATA_TYPE_FLOAT32), {.specialization_constant.id = 20}},
        {V(PARAMETER_NAME_BUMP_LUMINANCE_OFFSET_1), V(PARAMETER_TYPE_SPECIALIZATION_CONSTANT), V(PARAMETER_DATA_TYPE_FLOAT32), {.specialization_constant.id = 30}},
        {V(PARAMETER_NAME_BUMP_MATRIX_0), V(PARAMETER_TYPE_SPECIALIZATION_CONSTANT), V(PARAMETER_DATA_TYPE_FLOAT32_VEC4), {.specialization_constant.id = 40}},
        {V(PARAMETER_NAME_PROJECTED_TEXTURE_MASK), V(PARAMETER_TYPE_IMMEDIATE_CONSTANT), V(PARAMETER_DATA_TYPE_UINT32), {.immediate_constant.u.u32 = 1}},
    };

    for (int is_projected = 0; is_projected < 2; ++is_projected)
    {
        STRUCT(scan_descriptor_info) found = {TYPE(SCAN_DESCRIPTOR_INFO)};
        STRUCT(parameter_info) parameters = {TYPE(PARAMETER_INFO), &found, state, COUNT(state) - !is_projected};
        STRUCT(code) code = compile(request(&parameters, (STRUCT(code)){tokens, sizeof(tokens)}, V(SOURCE_D3D_BYTECODE), V(TARGET_SPIRV_BINARY)));

        CHECK(has(code, OP_DECORATE, SPEC_ID, 13) && has(code, OP_DECORATE, SPEC_ID, 20) && has(code, OP_DECORATE, SPEC_ID, 30));
        CHECK(!has(code, OP_DECORATE, SPEC_ID, 40));
        CHECK_EQUAL(has(code, OP_F_DIV, ANY, ANY), is_projected);
        /* Two textures and their samplers, and no buffer. */
        CHECK_EQUAL(found.descriptor_count, 4);
        vkd3d_shader_free_scan_descriptor_info(&found);
        vkd3d_shader_free_shader_code(&code);
    }
}

static void test_denormals(STRUCT(code) dxbc)
{
    enum { PRESERVE = 4459, FLUSH_TO_ZERO = 4460 };
    static const enum vkd3d_shader_spirv_extension controls = V(SPIRV_EXTENSION_KHR_FLOAT_CONTROLS);
    static const STRUCT(compile_option) preserve = {V(COMPILE_OPTION_DENORMAL_MODE_F32), V(DENORMAL_MODE_PRESERVE)};
    STRUCT(scan_denormal_mode_info) found = {TYPE(SCAN_DENORMAL_MODE_INFO)};
    STRUCT(spirv_target_info) target = {TYPE(SPIRV_TARGET_INFO), .next = &found, .extensions = &controls, .extension_count = 1};
    STRUCT(compile_info) info = request(&target, dxbc, V(SOURCE_DXBC_TPF), V(TARGET_SPIRV_BINARY));

    STRUCT(code) code = compile(info);
    CHECK(!has(code, OP_EXECUTION_MODE, FLUSH_TO_ZERO, ANY) && found.f32_denormal_mode == V(DENORMAL_MODE_ANY));
    vkd3d_shader_free_shader_code(&code);
    code = compile(with_option(info, &(STRUCT(compile_option)){V(COMPILE_OPTION_API_VERSION), V(API_VERSION_2_0)}));
    CHECK(has(code, OP_EXECUTION_MODE, FLUSH_TO_ZERO, 32) && found.f32_denormal_mode == V(DENORMAL_MODE_FLUSH_TO_ZERO));
    vkd3d_shader_free_shader_code(&code);
    code = compile(with_option(info, &preserve));
    CHECK(has(code, OP_EXECUTION_MODE, PRESERVE, 32) && !has(code, OP_EXECUTION_MODE, FLUSH_TO_ZERO, ANY));
    vkd3d_shader_free_shader_code(&code);
    target.extension_count = 0;
    check_refusal(with_option(info, &preserve), VKD3D_ERROR_INVALID_ARGUMENT, "FLOAT_CONTROLS");
}

static void test_leniency(void)
{
    static const struct { const char *profile, *source, *listed; unsigned compatibility; } cases[] =
    {
        {"vs_2_a", "float4 k[200]; float4 main(float4 p : POSITION) : POSITION { [unroll] for (int i = 0; i < 200; ++i) p = frac(p * k[i]); return p; }", "c199", 0},
        {"ps_4_0", "float4 k; float4 main() : SV_Target { k *= k; return k; }", "mul o0", 0},
        {"ps_4_0", "sampler2D s; float4 main(float2 at : AT) : SV_Target { return tex2D(s, at); }", "sample o0", 0},
        {"ps_5_1", "float4 main() : COLOR { return 1; }", "SV_Target", V(COMPILE_OPTION_BACKCOMPAT_MAP_SEMANTIC_NAMES)},
        {"ps_2_0", "double4 k; float4 main() : COLOR { return k * 0.25L; }", "0.25", V(COMPILE_OPTION_DOUBLE_AS_FLOAT_ALIAS)},
    };

    for (size_t index = 0; index < COUNT(cases); ++index)
    {
        STRUCT(compile_option) option = {V(COMPILE_OPTION_BACKWARD_COMPATIBILITY), cases[index].compatibility};
        STRUCT(hlsl_source_info) hlsl = {TYPE(HLSL_SOURCE_INFO), .profile = cases[index].profile};
        STRUCT(compile_info) info = with_option(request(&hlsl, text(cases[index].source), V(SOURCE_HLSL), V(TARGET_D3D_ASM)), &option);
        STRUCT(code) listing = compile(info);

        CHECK(strstr(listing.code, cases[index].listed));
        vkd3d_shader_free_shader_code(&listing);
        option.value = V(COMPILE_OPTION_CONST_GLOBAL_UNIFORMS);
        if (index == 1)
            check_refusal(info, VKD3D_ERROR_INVALID_SHADER, "X3025");
    }
}

static void test_effect_source(void)
{
    const char *profiles[] = {"fx_2_0", "fx_4_0"};

    for (size_t index = 0; index < COUNT(profiles); ++index)
    {
        STRUCT(code) effect = from_hlsl("technique first { pass only {} } technique10 second { pass only {} }", profiles[index], V(TARGET_FX), NULL);
        STRUCT(code) listing = compile(request(NULL, effect, V(SOURCE_FX), V(TARGET_D3D_ASM)));

        CHECK(strstr(listing.code, "pass only"));
        vkd3d_shader_free_shader_code(&listing);
        vkd3d_shader_free_shader_code(&effect);
    }
    check_refusal(request(NULL, text("technique"), V(SOURCE_FX), V(TARGET_D3D_ASM)), VKD3D_ERROR_INVALID_ARGUMENT, "no effect");
}

static void test_texture_shader_source(STRUCT(code) dxbc)
{
    unsigned count;
    STRUCT(code) code = from_hlsl("float4 main(float2 at : POSITION) : COLOR { return sin(at.xyxy); }", "tx_1_0", V(TARGET_D3D_BYTECODE), NULL);
    STRUCT(code) listing = compile(request(NULL, code, V(SOURCE_TX), V(TARGET_D3D_ASM)));

    CHECK(strstr(listing.code, "tx_1_0") && strstr(listing.code, "sin "));
    CHECK(*vkd3d_shader_get_supported_target_types(V(SOURCE_TX), &count) == V(TARGET_D3D_ASM) && count == 1);
    check_refusal(request(NULL, code, V(SOURCE_TX), V(TARGET_SPIRV_BINARY)), VKD3D_ERROR_NOT_IMPLEMENTED, "target");
    check_refusal(request(NULL, dxbc, V(SOURCE_TX), V(TARGET_D3D_ASM)), VKD3D_ERROR_INVALID_ARGUMENT, "source_type");
    vkd3d_shader_free_shader_code(&listing);
    vkd3d_shader_free_shader_code(&code);
}

static void test_empty_buffers(void)
{
    static const STRUCT(compile_option) keep = {V(COMPILE_OPTION_INCLUDE_EMPTY_BUFFERS_IN_EFFECTS), 1};
    static const struct { const char *profile; unsigned options, buffers; } cases[] = {{"fx_4_0", 0, 1}, {"fx_4_1", 1, 3}, {"fx_5_0", 1, 1}};

    for (size_t index = 0; index < COUNT(cases); ++index)
    {
        STRUCT(hlsl_source_info) hlsl = {TYPE(HLSL_SOURCE_INFO), .profile = cases[index].profile};
        STRUCT(compile_info) info = with_option(request(&hlsl, text("cbuffer Empty {} cbuffer Full { float x; }"), V(SOURCE_HLSL), V(TARGET_FX)), &keep);

        info.option_count = cases[index].options;
        STRUCT(code) effect = compile(info);
        /* The count follows the version. */
        CHECK_EQUAL(((const uint32_t *)effect.code)[1], cases[index].buffers);
        vkd3d_shader_free_shader_code(&effect);
    }
}

static STRUCT(code) formatted(STRUCT(code) source, int source_type, int target, unsigned flags)
{
    return compile(with_option(request(NULL, source, source_type, target), &(STRUCT(compile_option)){V(COMPILE_OPTION_FORMATTING), flags}));
}

#define FORMAT(name) V(COMPILE_OPTION_FORMATTING_##name)

static void test_formatting(void)
{
    static const struct { int target; unsigned flags; const char *present, *absent; } cases[] =
    {
        {V(TARGET_D3D_ASM), FORMAT(NONE), "\ndiscard_nz", "//"},
        {V(TARGET_D3D_ASM), FORMAT(INDENT), "  discard_nz", "//"},
        {V(TARGET_D3D_ASM), FORMAT(HEADER), "// Input signature", "  discard_nz"},
        {V(TARGET_D3D_ASM), FORMAT(OFFSETS) | FORMAT(COLOUR), ": \33[96mret\33[m", "//"},
        {V(TARGET_D3D_ASM), FORMAT(IO_SIGNATURES),
                "ps_5_0\n.input\n.param AT2.xy, v0.y, float\n.output\n.param SV_Depth, oDepth, float, DEPTH\n.text\ndcl", "//"},
        {V(TARGET_SPIRV_TEXT), FORMAT(NONE), "\nOpEntryPoint Fragment %main_", "; "},
        {V(TARGET_SPIRV_TEXT), FORMAT(HEADER) | FORMAT(RAW_IDS), "; Version: 1.0\n", "%main"},
        {V(TARGET_SPIRV_TEXT), FORMAT(INDENT) | FORMAT(OFFSETS), "  OpCapability Shader ; 0x00000014\n", "Version"},
    };
    STRUCT(code) dxbc = from_hlsl("float main(float2 at : AT2) : SV_Depth { [branch] if (at.y > 1) discard; return 0; }",
            "ps_5_0", V(TARGET_DXBC_TPF), NULL);

    for (size_t index = 0; index < COUNT(cases); ++index)
    {
        STRUCT(code) listing = formatted(dxbc, V(SOURCE_DXBC_TPF), cases[index].target, cases[index].flags);
        CHECK(strstr(listing.code, cases[index].present) && !strstr(listing.code, cases[index].absent));
        vkd3d_shader_free_shader_code(&listing);
    }
    vkd3d_shader_free_shader_code(&dxbc);
}

static void save(const char *name, STRUCT(code) code)
{
    FILE *file = fopen(name, "wb");
    CHECK(file && fwrite(code.code, 1, code.size, file) == code.size && !fclose(file));
    vkd3d_shader_free_shader_code(&code);
}

/* The test's runner assembles the text, and compares the two. */
static void save_spirv_in_both_forms(void)
{
    static const char source[] =
        "Texture2D<int4> image; RWStructuredBuffer<double> wide; RWBuffer<float4> results; int choice;\n"
        "[numthreads(1, 1, 1)] void main(uint3 at : SV_DispatchThreadID) {\n"
        "results[0] = asfloat(uint4(0x7f800000, 0xffc00001, 1, 0x80000000));\n"
        "results[1] = sqrt(image.Load(at, int2(-1, 2)) * float4(0.1, -1e30, 1e-30, 3));\n"
        "wide[0] = wide[1] * 0.1L + asdouble(0u, 0x7ff00000u);\n"
        "[forcecase] switch (choice) { case -2: results[2] = 1; break; case 7: results[3] = 2; break; } }";
    STRUCT(spirv_target_info) target = {TYPE(SPIRV_TARGET_INFO), .entry_point = "a \"quoted\\\nname"};
    STRUCT(hlsl_source_info) hlsl = {TYPE(HLSL_SOURCE_INFO), .next = &target, .profile = "cs_5_0"};
    STRUCT(compile_option) raw = {V(COMPILE_OPTION_FORMATTING), FORMAT(RAW_IDS) | FORMAT(HEADER)};

    save("module.spv", from_hlsl(source, "cs_5_0", V(TARGET_SPIRV_BINARY), &target));
    save("named.spvasm", from_hlsl(source, "cs_5_0", V(TARGET_SPIRV_TEXT), &target));
    save("numbered.spvasm", compile(with_option(request(&hlsl, text(source), V(SOURCE_HLSL), V(TARGET_SPIRV_TEXT)), &raw)));
}

static void test_requests_that_cannot_be_obeyed(STRUCT(code) dxbc)
{
    static const STRUCT(parameter1) flat = {V(PARAMETER_NAME_FLAT_INTERPOLATION), V(PARAMETER_TYPE_IMMEDIATE_CONSTANT), V(PARAMETER_DATA_TYPE_UINT32), {.immediate_constant.u.u32 = 1}};
    /* ps_1_1; tex t0; mov r0, t0 */
    static const uint32_t tokens[] = {0xffff0101, 0x42, 0xb00f0000, 0x1, 0x800f0000, 0xb0e40000, 0xffff};
    STRUCT(parameter_info) parameters = {TYPE(PARAMETER_INFO), NULL, &flat, 1};
    STRUCT(hlsl_source_info) hlsl = {TYPE(HLSL_SOURCE_INFO), .next = &parameters, .profile = "ps_5_0"};
    STRUCT(d3dbc_source_info) legacy = {TYPE(D3DBC_SOURCE_INFO), .texture_dimensions = {V(RESOURCE_BUFFER)}};
    STRUCT(compile_info) info = request(NULL, dxbc, V(SOURCE_DXBC_TPF), V(TARGET_SPIRV_BINARY));
    STRUCT(compile_option) features = {V(COMPILE_OPTION_FEATURE), V(COMPILE_OPTION_FEATURE_INT64)};

    check_refusal(with_option(info, &(STRUCT(compile_option)){V(COMPILE_OPTION_TYPED_UAV), 2}), VKD3D_ERROR_INVALID_ARGUMENT, "0x2");
    check_refusal(with_option(info, &(STRUCT(compile_option)){V(COMPILE_OPTION_FRAGMENT_COORDINATE_ORIGIN), 1}), VKD3D_ERROR_INVALID_ARGUMENT, "OpenGL");
    info.next = &(STRUCT(spirv_target_info)){TYPE(SPIRV_TARGET_INFO), .environment = 9};
    check_refusal(info, VKD3D_ERROR_INVALID_ARGUMENT, "environment");
    check_refusal(request(&hlsl, text(pixel_shader), V(SOURCE_HLSL), V(TARGET_DXBC_TPF)), VKD3D_ERROR_INVALID_ARGUMENT, "parameters");
    check_refusal(request(&legacy, (STRUCT(code)){tokens, sizeof(tokens)}, V(SOURCE_D3D_BYTECODE), V(TARGET_SPIRV_BINARY)), VKD3D_ERROR_INVALID_ARGUMENT, "texture 0");

    hlsl = (STRUCT(hlsl_source_info)){TYPE(HLSL_SOURCE_INFO), .profile = "ps_6_0"};
    info = with_option(request(&hlsl, text("uint64_t k; uint main() : SV_Target { return WaveActiveSum(uint(k * k >> 32)); }"), V(SOURCE_HLSL), V(TARGET_SPIRV_BINARY)), &features);
    check_refusal(info, VKD3D_ERROR_INVALID_SHADER, "WAVE_OPS");
    features.value = V(COMPILE_OPTION_FEATURE_WAVE_OPS);
    check_refusal(info, VKD3D_ERROR_INVALID_SHADER, "INT64");
    features.value |= V(COMPILE_OPTION_FEATURE_INT64);
    STRUCT(code) module = compile(info);
    vkd3d_shader_free_shader_code(&module);
}

static void test_bytecode_without_a_size(void)
{
    /* vs_1_1; a comment; def c0; mov oPos, c0. Neither 0xffff before the last ends it. */
    static const uint32_t tokens[] = {0xfffe0101, 0x1fffe, 0xffff, 0x51, 0xa00f0000, 0xffff, 0, 0, 0, 0x1, 0xc00f0000, 0xa0e40000, 0xffff};
    /* On the heap, where Valgrind sees a read past the end. */
    void *copy = memcpy(malloc(sizeof(tokens)), tokens, sizeof(tokens));
    STRUCT(code) listing = formatted((STRUCT(code)){copy, ~(size_t)0}, V(SOURCE_D3D_BYTECODE), V(TARGET_D3D_ASM), FORMAT(NONE));

    CHECK(strstr(listing.code, "\nmov oPos, c0\n"));
    vkd3d_shader_free_shader_code(&listing);
    free(copy);
}

static void test_signature_conventions(void)
{
    static const struct { const char *profile, *source, *listed; } cases[] =
    {
        {"vs_2_0", "void main(inout float4 p : POSITION, out float4 c : COLOR, out float f : FOG) { c = f = p.w; }", "FOG.x, o11.x, float\n"},
        {"vs_2_0", "void main(inout float4 p : POSITION) {}", "POSITION.xyzw, o10.xyzw, float, POS\n"},
        {"ps_1_1", "float4 main(float3 t : TEXCOORD) : COLOR { return saturate(t.z); }", "TEXCOORD.xyzw, v0.xyzw,"},
        {"ps_3_0", "float4 main(float2 t : TEXCOORD, float4 p : VPOS) : COLOR { return p + t.xyxy; }", "TEXCOORD.xy, v0.xy, float\n.param VPOS.xyzw, v0.xyzw,"},
    };
    STRUCT(compile_option) option = {V(COMPILE_OPTION_FORMATTING), FORMAT(IO_SIGNATURES)};
    STRUCT(scan_signature_info) found = {TYPE(SCAN_SIGNATURE_INFO)};

    for (size_t index = 0; index < COUNT(cases); ++index)
    {
        STRUCT(hlsl_source_info) hlsl = {TYPE(HLSL_SOURCE_INFO), .profile = cases[index].profile};
        STRUCT(code) listing = compile(with_option(request(&hlsl, text(cases[index].source), V(SOURCE_HLSL), V(TARGET_D3D_ASM)), &option));
        CHECK(strstr(listing.code, cases[index].listed));
        vkd3d_shader_free_shader_code(&listing);
    }
    /* C shares A's register, and still comes after B. */
    STRUCT(code) code = from_hlsl("void main(inout min16float a : A, inout min16uint b : B, inout float c : C) {}", "vs_6_2", V(TARGET_D3D_ASM), &found);
    CHECK(found.output.element_count == 3 && !strcmp(found.output.elements[2].semantic_name, "C") && !found.output.elements[2].register_index);
    CHECK(found.output.elements[1].component_type == V(COMPONENT_UINT) && found.output.elements[1].min_precision == V(MINIMUM_PRECISION_UINT_16));
    vkd3d_shader_free_scan_signature_info(&found);
    vkd3d_shader_free_shader_code(&code);
}

static void test_order_of_sampler_pairs(void)
{
    STRUCT(scan_combined_resource_sampler_info) found = {TYPE(SCAN_COMBINED_RESOURCE_SAMPLER_INFO)};
    STRUCT(code) code = from_hlsl("Texture2D a, b; SamplerState s; float4 main() : SV_Target { return a.Load(b.Sample(s, 0).xyz); }",
            "ps_4_0", V(TARGET_DXBC_TPF), &found);

    CHECK(found.combined_sampler_count == 2 && found.combined_samplers[0].resource_index == 1);
    CHECK_EQUAL(found.combined_samplers[1].sampler_index, V(DUMMY_SAMPLER_INDEX));
    vkd3d_shader_free_scan_combined_resource_sampler_info(&found);
    vkd3d_shader_free_shader_code(&code);
}

static void test_class_linkage(void)
{
    STRUCT(scan_descriptor_info) found = {TYPE(SCAN_DESCRIPTOR_INFO)};
    STRUCT(code) code = from_hlsl("interface I { float f(); }; class C : I { float k; float f() { return k; } }; C c; I i;"
            "float main() : SV_Target { return i.f(); }", "ps_5_0", V(TARGET_SPIRV_BINARY), &found);

    CHECK(found.descriptor_count == 2 && found.descriptors[1].type == V(DESCRIPTOR_TYPE_CBV) && found.descriptors[1].register_index == 14);
    vkd3d_shader_free_scan_descriptor_info(&found);
    vkd3d_shader_free_shader_code(&code);
}

static void test_linking(void)
{
    STRUCT(scan_signature_info) first = {TYPE(SCAN_SIGNATURE_INFO)}, second = first;
    STRUCT(code) vertex = from_hlsl("void main(inout float4 p : POSITION, out float4 t : TEXCOORD5) { t = p; }",
            "vs_3_0", V(TARGET_D3D_BYTECODE), &first);
    STRUCT(code) pixel = from_hlsl("float4 main(float4 a : COLOR, float4 b : NORMAL, float4 t : TEXCOORD5) : COLOR { return a * b + t; }",
            "ps_3_0", V(TARGET_D3D_BYTECODE), &second);
    STRUCT(varying_map) entries[3];
    STRUCT(varying_map_info) map = {TYPE(VARYING_MAP_INFO), .varying_map = entries};

    vkd3d_shader_build_varying_map(&first.output, &second.input, &map.varying_count, entries);
    CHECK(map.varying_count == 3 && entries[0].output_signature_index == first.output.element_count);
    CHECK(!strcmp(first.output.elements[entries[2].output_signature_index].semantic_name, "TEXCOORD"));
    entries[2].input_register_index = 7;
    STRUCT(code) module = compile(request(&map, vertex, V(SOURCE_D3D_BYTECODE), V(TARGET_SPIRV_BINARY)));
    CHECK(has(module, OP_DECORATE, LOCATION, 7) && has(module, OP_DECORATE, LOCATION, 1));
    vkd3d_shader_free_shader_code(&module);
    vkd3d_shader_free_shader_code(&vertex);
    vkd3d_shader_free_shader_code(&pixel);
    vkd3d_shader_free_scan_signature_info(&first);
    vkd3d_shader_free_scan_signature_info(&second);
}

/* Neither shader has fog of its own, so the map can link it only if a scan tells of it. */
static void test_linking_fog(void)
{
    static const STRUCT(parameter1) fog[] =
    {
        {V(PARAMETER_NAME_FOG_FRAGMENT_MODE), V(PARAMETER_TYPE_IMMEDIATE_CONSTANT), V(PARAMETER_DATA_TYPE_UINT32), {.immediate_constant.u.u32 = V(FOG_FRAGMENT_LINEAR)}},
        {V(PARAMETER_NAME_FOG_SOURCE), V(PARAMETER_TYPE_IMMEDIATE_CONSTANT), V(PARAMETER_DATA_TYPE_UINT32), {.immediate_constant.u.u32 = V(FOG_SOURCE_Z)}},
    };
    const char *profiles[][2] = {{"vs_2_0", "ps_2_0"}, {"vs_3_0", "ps_3_0"}}, *source = "void main(inout float4 p : POSITION) {}";

    for (size_t index = 0; index < COUNT(profiles); ++index)
    {
        STRUCT(parameter_info) parameters = {TYPE(PARAMETER_INFO), NULL, fog, COUNT(fog)};
        STRUCT(scan_signature_info) first = {TYPE(SCAN_SIGNATURE_INFO), .next = &parameters}, second = first;
        STRUCT(code) vertex = from_hlsl(source, profiles[index][0], V(TARGET_SPIRV_BINARY), &first);
        STRUCT(code) pixel = from_hlsl("float4 main(float4 c : COLOR) : COLOR { return c; }", profiles[index][1], V(TARGET_SPIRV_BINARY), &second);
        STRUCT(varying_map) entries[2];
        STRUCT(varying_map_info) map = {TYPE(VARYING_MAP_INFO), &parameters, entries, 0};

        vkd3d_shader_build_varying_map(&first.output, &second.input, &map.varying_count, entries);
        CHECK(map.varying_count == 2 && entries[1].output_signature_index == first.output.element_count - 1);
        STRUCT(code) linked = from_hlsl(source, profiles[index][0], V(TARGET_SPIRV_BINARY), &map);
        CHECK(has(pixel, OP_DECORATE, LOCATION, entries[1].input_register_index) && has(linked, OP_DECORATE, LOCATION, entries[1].input_register_index));
        vkd3d_shader_free_shader_code(&linked);
        vkd3d_shader_free_shader_code(&vertex);
        vkd3d_shader_free_shader_code(&pixel);
        vkd3d_shader_free_scan_signature_info(&first);
        vkd3d_shader_free_scan_signature_info(&second);
    }
}

static void test_unwritten_diffuse(void)
{
    enum { OP_CONSTANT = 43, OP_CONSTANT_COMPOSITE = 44, ONE = 0x3f800000 };
    const char *inputs[] = {"float4 main(float4 c : COLOR0) : COLOR { return c; }", "float4 main(float4 c : COLOR1) : COLOR { return c; }"};

    for (int index = 0; index < 2; ++index)
    {
        STRUCT(scan_signature_info) first = {TYPE(SCAN_SIGNATURE_INFO)}, second = first;
        STRUCT(code) vertex = from_hlsl("void main(inout float4 p : POSITION) {}", "vs_2_0", V(TARGET_D3D_BYTECODE), &first);
        STRUCT(code) pixel = from_hlsl(inputs[index], "ps_2_0", V(TARGET_D3D_BYTECODE), &second);
        STRUCT(varying_map) entry;
        STRUCT(varying_map_info) map = {TYPE(VARYING_MAP_INFO), .varying_map = &entry};

        vkd3d_shader_build_varying_map(&first.output, &second.input, &map.varying_count, &entry);
        STRUCT(code) module = compile(request(&map, vertex, V(SOURCE_D3D_BYTECODE), V(TARGET_SPIRV_BINARY)));
        CHECK(map.varying_count == 1 && has(module, OP_DECORATE, LOCATION, entry.input_register_index));
        /* Only COLOR0 needs a vector of ones. */
        const uint32_t *word = (const uint32_t *)module.code + 5, *end = word - 5 + module.size / 4;
        uint32_t one = 0, whites = 0;
        for (; word < end; word += *word >> 16)
        {
            if ((*word & 0xffff) == OP_CONSTANT && word[3] == ONE)
                one = word[2];
            whites += (*word & 0xffff) == OP_CONSTANT_COMPOSITE && word[3] == one && word[6] == one;
        }
        CHECK_EQUAL(whites, index == 0);
        vkd3d_shader_free_shader_code(&module);
        vkd3d_shader_free_shader_code(&vertex);
        vkd3d_shader_free_shader_code(&pixel);
        vkd3d_shader_free_scan_signature_info(&first);
        vkd3d_shader_free_scan_signature_info(&second);
    }
}

static int open_include(const char *name, bool local, const char *parent, void *open_files, STRUCT(code) *out)
{
    CHECK(!strcmp(name, "a.h") && !local && !parent);
    ++*(int *)open_files;
    *out = text("A+1");
    return VKD3D_OK;
}

static void close_include(const STRUCT(code) *code, void *open_files) { *(int *)open_files -= code->size == 3; }

static void test_preprocess(void)
{
    static const STRUCT(macro) macros[] = {{"A", "1"}, {"A", "2"}, {"F(x)", "3"}};
    int open_files = 0;
    STRUCT(preprocess_info) includes = {TYPE(PREPROCESS_INFO), NULL, macros, COUNT(macros), open_include, close_include, &open_files};
    STRUCT(compile_info) info = request(&includes, text("#include <a.h>\nF(4)"), V(SOURCE_HLSL), V(TARGET_NONE));
    STRUCT(code) out;

    CHECK_EQUAL(vkd3d_shader_preprocess(&info, &out, NULL), VKD3D_OK);
    CHECK(strlen(out.code) == out.size && strstr(out.code, "2 + 1") && strstr(out.code, "F ( 4 )") && !open_files);
    vkd3d_shader_free_shader_code(&out);
}

static void test_container(STRUCT(code) dxbc)
{
    STRUCT(dxbc_desc) desc;
    STRUCT(code) copy;

    CHECK_EQUAL(vkd3d_shader_parse_dxbc(&dxbc, 0, &desc, NULL), VKD3D_OK);
    CHECK(desc.size == dxbc.size && desc.version == 1 && !memcmp(&desc.sections[0].tag, "RDEF", 4));
    CHECK_EQUAL(vkd3d_shader_serialize_dxbc(desc.section_count, desc.sections, &copy, NULL), VKD3D_OK);
    CHECK(copy.size == dxbc.size && !memcmp(copy.code, dxbc.code, dxbc.size));
    vkd3d_shader_free_dxbc(&desc);
    ((char *)copy.code)[4] ^= 1;
    CHECK_EQUAL(vkd3d_shader_parse_dxbc(&copy, 0, &desc, NULL), VKD3D_ERROR_INVALID_ARGUMENT);
    CHECK_EQUAL(vkd3d_shader_parse_dxbc(&copy, V(PARSE_DXBC_IGNORE_CHECKSUM), &desc, NULL), VKD3D_OK);
    vkd3d_shader_free_dxbc(&desc);
    vkd3d_shader_free_shader_code(&copy);
}

static void test_root_signature(void)
{
    STRUCT(code) copy, code = from_hlsl("#define main \"CBV(b1, space=2), RootConstants(num32BitConstants=3, b4),\" \\\n"
            "\"DescriptorTable(SRV(t0), UAV(u5, numDescriptors=2, offset=9)), StaticSampler(s6, maxLOD=2)\"",
            "rootsig_1_0", V(TARGET_DXBC_TPF), NULL);
    STRUCT(versioned_root_signature_desc) old, new;

    CHECK_EQUAL(vkd3d_shader_parse_root_signature(&code, &old, NULL), VKD3D_OK);
    CHECK(old.u.v_1_0.parameters[1].u.constants.value_count == 3 && old.u.v_1_0.static_samplers->max_lod == 2);
    CHECK_EQUAL(old.u.v_1_0.parameters[2].u.descriptor_table.descriptor_ranges[1].descriptor_table_offset, 9);
    CHECK_EQUAL(vkd3d_shader_serialize_root_signature(&old, &copy, NULL), VKD3D_OK);
    CHECK(copy.size == code.size && !memcmp(copy.code, code.code, code.size));
    CHECK_EQUAL(vkd3d_shader_convert_root_signature(&new, old.version, &old), VKD3D_ERROR_INVALID_ARGUMENT);
    CHECK_EQUAL(vkd3d_shader_convert_root_signature(&new, V(ROOT_SIGNATURE_VERSION_1_1), &old), VKD3D_OK);
    CHECK_EQUAL(new.u.v_1_1.parameters[0].u.descriptor.flags, V(ROOT_DESCRIPTOR_FLAG_DATA_VOLATILE));
    CHECK_EQUAL(new.u.v_1_1.parameters[2].u.descriptor_table.descriptor_ranges[1].base_shader_register, 5);
    vkd3d_shader_free_root_signature(&old);
    vkd3d_shader_free_root_signature(&new);
    vkd3d_shader_free_shader_code(&code);
    vkd3d_shader_free_shader_code(&copy);
}

int main(void)
{
    unsigned major, minor, count;
    STRUCT(code) dxbc = from_hlsl(pixel_shader, "ps_5_0", V(TARGET_DXBC_TPF), NULL);

    CHECK(strstr(vkd3d_shader_get_version(&major, &minor), "ferrofx") && major == 2 && minor == 0);
    CHECK(*vkd3d_shader_get_supported_target_types(V(SOURCE_DXBC_TPF), &count) == V(TARGET_SPIRV_BINARY) && count == 6);
    CHECK(*vkd3d_shader_get_supported_target_types(V(SOURCE_DXBC_DXIL), &count) == V(TARGET_SPIRV_BINARY) && count == 6);
    CHECK(!vkd3d_shader_get_supported_target_types(V(SOURCE_NONE), &count) && !count);
    test_refusals(dxbc);
    test_scan(dxbc);
    test_bindings(dxbc);
    test_pipeline_state();
    test_bump_mapping();
    test_denormals(dxbc);
    test_leniency();
    test_effect_source();
    test_texture_shader_source(dxbc);
    test_empty_buffers();
    test_formatting();
    save_spirv_in_both_forms();
    test_requests_that_cannot_be_obeyed(dxbc);
    test_bytecode_without_a_size();
    test_signature_conventions();
    test_order_of_sampler_pairs();
    test_class_linkage();
    test_linking();
    test_linking_fog();
    test_unwritten_diffuse();
    test_preprocess();
    test_container(dxbc);
    test_root_signature();
    vkd3d_shader_free_shader_code(&dxbc);
    printf("%d failures\n", failures);
    return failures != 0;
}
