/* The d3dcompiler API. Every check here also passes with Microsoft's DLL. */
#include "d3d.h"
#include "check.h"

#include <pthread.h>

#define INVALID_DATA ((HRESULT)0x88760b59)
#define FILE_NOT_FOUND ((HRESULT)0x80070002)

static const char shader[] =
    "struct Light { float3 direction; row_major float2x3 turn; };\n"
    "cbuffer Frame : register(b2) { float unused; Light light; float2 gain = { 1.5, 2 }; };\n"
    "Texture2D<uint2> image : register(t3);\n"
    "float4 main(float4 at : SV_Position, min16float2 uv : TEXCOORD1) : SV_Target\n"
    "{ return float4(image[at.xy] * gain * uv.y, mul(light.turn, light.direction)); }\n";

static ID3DBlob *compiled(const char *source, const char *profile)
{
    ID3DBlob *code = NULL, *messages = (ID3DBlob *)1;
    CHECK_EQUAL(D3DCompile(source, strlen(source), NULL, NULL, NULL, "main", profile, 0, 0, &code, &messages), S_OK);
    CHECK(!messages);
    if (!code)
        exit(1);
    return code;
}

static int same(ID3DBlob *a, ID3DBlob *b) { return SIZE(a) == SIZE(b) && !memcmp(DATA(a), DATA(b), SIZE(a)); }

/* Checks that a blob is text with its NUL and holds `wanted`, and releases it. */
static int consume_text(ID3DBlob *blob, const char *wanted)
{
    int fits = blob && strlen(DATA(blob)) + 1 == SIZE(blob) && strstr(DATA(blob), wanted);
    if (blob)
        CALL(blob, Release);
    return fits;
}

static void test_messages(void)
{
    static const char warns[] = "float main() : SV_Target\n{ return float2(1, 2); }";
    ID3DBlob *code, *messages;

    CHECK_EQUAL(D3DCompile(TEXT_OF(warns), "a.hlsl", NULL, NULL, "main", "ps_4_0", 0, 0, &code, &messages), S_OK);
    CHECK(strstr(DATA(messages), "a.hlsl(2,"));
    CHECK(consume_text(messages, "): warning X3206: "));
    CALL(code, Release);
    CHECK(D3DCompile(TEXT_OF(warns), NULL, NULL, NULL, "main", "ps_4_0", D3DCOMPILE_WARNINGS_ARE_ERRORS, 0,
            &code, &messages) < 0);
    CHECK(!code);
    CHECK(consume_text(messages, "error X3206"));
    CHECK_EQUAL(D3DCompile(warns, 20, NULL, NULL, NULL, "main", "ps_4_0", 0, 0, &code, NULL), E_FAIL);
    CHECK_EQUAL(D3DCompile(TEXT_OF("#include \"check.h\""), NULL, NULL, NULL, "main", "ps_4_0", 0, 0, &code, &messages), E_FAIL);
    CHECK(consume_text(messages, "X1505"));
}

static const char outer_file[] = "#include <inner.h>\n", inner_file[] = "VALUE + 1\n";
static int open_files;

static HRESULT STDMETHODCALLTYPE open_file(ID3DInclude *self, D3D_INCLUDE_TYPE type, const char *name,
        const void *parent, const void **data, UINT *size)
{
    int is_inner = !strcmp(name, "inner.h");
    (void)self;
    if (!is_inner && strcmp(name, "dir\\outer.h"))
        return E_FAIL;
    CHECK_EQUAL(type, is_inner ? D3D_INCLUDE_SYSTEM : D3D_INCLUDE_LOCAL);
    CHECK(parent == (is_inner ? outer_file : NULL));
    *data = is_inner ? inner_file : outer_file;
    *size = strlen(*data);
    ++open_files;
    return S_OK;
}

static HRESULT STDMETHODCALLTYPE close_file(ID3DInclude *self, const void *data)
{
    (void)self;
    CHECK(data == inner_file || data == outer_file);
    --open_files;
    return S_OK;
}

static void test_includes(void)
{
    static ID3DIncludeVtbl methods = {open_file, close_file};
    static const D3D_SHADER_MACRO macros[] = {{"VALUE", "41"}, {"EMPTY", NULL}, {"F(x)", "x"}, {NULL, NULL}};
    ID3DInclude include = {&methods};
    ID3DBlob *text, *messages;

    CHECK_EQUAL(D3DPreprocess(TEXT_OF("#include \"dir\\outer.h\"\n"), "a", macros, &include, &text, &messages), S_OK);
    CHECK(consume_text(text, "41 + 1"));
    CHECK_EQUAL(D3DPreprocess(TEXT_OF("F(1)"), "a", macros, NULL, &text, NULL), S_OK);
    CHECK(consume_text(text, "F ( 1 )"));
    CHECK_EQUAL(D3DPreprocess(TEXT_OF("#include \"dir\\outer.h\"\n#include \"none.h\"\n"), "a", NULL, &include, &text, &messages), E_FAIL);
    /* A failure leaves the result as it was. */
    CHECK(consume_text(messages, "X1507") && text);
    CHECK_EQUAL(open_files, 0);
}

static void test_files(void)
{
    static const char source[] = "#include \"body.h\"\n";
    ID3DBlob *blob, *code, *expected = compiled(shader, "ps_5_0");
    FILE *body = fopen("body.h", "wb");

    fputs(shader, body);
    fclose(body);
    CHECK_EQUAL(D3DCreateBlob(sizeof(source) - 1, &blob), S_OK);
    memcpy(DATA(blob), TEXT_OF(source));
    CHECK_EQUAL(D3DWriteBlobToFile(blob, u"main.hlsl", 1), S_OK);
    CHECK_EQUAL(D3DWriteBlobToFile(blob, u"main.hlsl", 0), 0x80070050);
    CHECK_EQUAL(D3DReadFileToBlob(u"main.hlsl", &code), S_OK);
    CHECK(same(blob, code));
    CALL(code, Release);
    CHECK_EQUAL(D3DCompileFromFile(u"main.hlsl", NULL, D3D_COMPILE_STANDARD_FILE_INCLUDE, "main", "ps_5_0", 0, 0, &code, NULL), S_OK);
    CHECK(same(code, expected));
    CALL(code, Release);
    CHECK_EQUAL(D3DCompileFromFile(u"none.hlsl", NULL, NULL, "main", "ps_5_0", 0, 0, &code, NULL), FILE_NOT_FOUND);
    CHECK_EQUAL(D3DReadFileToBlob(u"none.hlsl", &code), FILE_NOT_FOUND);
    CALL(blob, Release);
    CALL(expected, Release);
}

static void test_reflection(ID3DBlob *code)
{
    R() *reflector;
    DESC(SHADER) about;
    DESC(SHADER_INPUT_BIND) binding;
    DESC(SIGNATURE_PARAMETER) input;
    DESC(SHADER_VARIABLE) variable;
    DESC(SHADER_TYPE) member;

    CHECK_EQUAL(D3DReflect(BYTES(code), &IID_REFLECTION, (void **)&reflector), S_OK);
    CHECK_EQUAL(CALL(reflector, GetDesc, &about), S_OK);
    CHECK(about.Version == 0x50 && about.ConstantBuffers == 1 && about.BoundResources == 2 && about.TextureLoadInstructions == 1);
    CHECK_EQUAL(CALL(reflector, GetResourceBindingDescByName, "image", &binding), S_OK);
    CHECK(binding.BindPoint == 3 && binding.ReturnType == D3D_RETURN_TYPE_UINT && binding.Dimension == D3D_SRV_DIMENSION_TEXTURE2D);
    CHECK_EQUAL(CALL(reflector, GetInputParameterDesc, 1, &input), S_OK);
    CHECK(!strcmp(input.SemanticName, "TEXCOORD") && input.SemanticIndex == 1 && input.Mask == 3 && input.ReadWriteMask == 2);
    CHECK_EQUAL(input.MinPrecision, D3D_MIN_PRECISION_FLOAT_16);

    R(ConstantBuffer) *buffer = CALL(reflector, GetConstantBufferByName, "Frame");
    R(Variable) *gain = CALL(buffer, GetVariableByName, "gain"), *unused = CALL(buffer, GetVariableByIndex, 0);
    CHECK_EQUAL(CALL(gain, GetDesc, &variable), S_OK);
    CHECK(variable.StartOffset == 64 && variable.uFlags == D3D_SVF_USED && ((float *)variable.DefaultValue)[0] == 1.5f);
    CHECK(CALL(unused, GetDesc, &variable) == S_OK && !variable.uFlags && !variable.DefaultValue);
    R(Variable) *light = CALL(reflector, GetVariableByName, "light");
    R(Type) *type = CALL(light, GetType), *turn = CALL(type, GetMemberTypeByName, "turn");
    CHECK_EQUAL(CALL(turn, GetDesc, &member), S_OK);
    CHECK(member.Class == D3D_SVC_MATRIX_ROWS && member.Rows == 2 && member.Columns == 3 && member.Offset == 16);

    /* A failed lookup gives an object that fails. */
    R(ConstantBuffer) *no_buffer = CALL(reflector, GetConstantBufferByIndex, 1);
    R(Variable) *no_variable = CALL(no_buffer, GetVariableByName, NULL);
    R(Type) *no_type = CALL(no_variable, GetType);
    CHECK_EQUAL(CALL(no_type, GetDesc, &member), E_FAIL);
    CHECK(CALL(type, IsEqual, no_type) == S_FALSE && CALL(no_type, IsEqual, type) == E_FAIL);
    CHECK_EQUAL(CALL(reflector, GetDesc, NULL), E_FAIL);
    CHECK_EQUAL(CALL(reflector, GetInputParameterDesc, 2, &input), E_INVALIDARG);
    CHECK_EQUAL(CALL(reflector, GetInputParameterDesc, 0, NULL), E_INVALIDARG);
    CHECK_EQUAL(CALL(reflector, GetResourceBindingDescByName, NULL, &binding), E_INVALIDARG);
    CHECK_EQUAL(CALL(reflector, Release), 0);
}

static void test_parts(ID3DBlob *code)
{
    ID3DBlob *marked, *part, *stripped;

    CHECK_EQUAL(D3DSetBlobPart(BYTES(code), D3D_BLOB_PRIVATE_DATA, 0, "abc", 4, &marked), S_OK);
    CHECK_EQUAL(D3DGetBlobPart(BYTES(marked), D3D_BLOB_PRIVATE_DATA, 0, &part), S_OK);
    CHECK(consume_text(part, "abc"));
    CHECK_EQUAL(D3DStripShader(BYTES(marked), D3DCOMPILER_STRIP_PRIVATE_DATA, &stripped), S_OK);
    CHECK(same(stripped, code));
    CHECK_EQUAL(D3DGetInputSignatureBlob(BYTES(code), &part), S_OK);
    CHECK(!memcmp((char *)DATA(part) + 36, "ISG1", 4));
    CALL(part, Release);
    CHECK_EQUAL(D3DDisassemble(BYTES(code), 0, NULL, &part), S_OK);
    CHECK(consume_text(part, "\ndcl_constantbuffer CB2[5], immediateIndexed\n"));
    CALL(marked, Release);
    CALL(stripped, Release);
}

static void test_debug_information(void)
{
    /* Flags, the length, and the name with its NUL. */
    static const char name[12] = "\0\0\5\0a.pdb";
    const UINT debug = 1, without_lines = 0x10;
    const D3D_BLOB_PART pdb = 9, debug_name = 12;
    ID3DBlob *code, *named, *part;

    CHECK_EQUAL(D3DCompile(TEXT_OF(shader), "a.hlsl", NULL, NULL, "main", "ps_5_0", debug, 0, &code, NULL), S_OK);
    CHECK_EQUAL(D3DGetBlobPart(BYTES(code), pdb, 0, &part), S_OK);
    CHECK(!memcmp(DATA(part), "Microsoft C/C++ MSF 7.00", 24));
    CALL(part, Release);
    CHECK_EQUAL(D3DDisassemble(BYTES(code), 0, NULL, &part), S_OK);
    CHECK(consume_text(part, "#line 5 "));
    CHECK_EQUAL(D3DDisassemble(BYTES(code), without_lines, NULL, &part), S_OK);
    CHECK(!consume_text(part, "#line"));
    CHECK_EQUAL(D3DSetBlobPart(BYTES(code), debug_name, 0, name, sizeof(name), &named), S_OK);
    CHECK_EQUAL(D3DGetBlobPart(BYTES(named), debug_name, 0, &part), S_OK);
    CHECK(SIZE(part) == sizeof(name) && !memcmp(DATA(part), name, sizeof(name)));
    CALL(part, Release);
    CALL(named, Release);
    CALL(code, Release);
}

static void test_assembly(void)
{
    static const unsigned expected[] = {0xffff0200, 0x02000001, 0x800f0800, 0xa0e40003, 0xffff};
    ID3DBlob *code, *messages;

    CHECK_EQUAL(D3DAssemble(TEXT_OF("#define C c3\nps_2_0\nmov oC0, C\n"), NULL, NULL, NULL, 0, &code, NULL), S_OK);
    CHECK(SIZE(code) == sizeof(expected) && !memcmp(DATA(code), expected, sizeof(expected)));
    CALL(code, Release);
    CHECK(D3DAssemble(TEXT_OF("ps_2_0\nmove oC0, c0\n"), "a.asm", NULL, NULL, 0, &code, &messages) < 0);
    CHECK(consume_text(messages, "a.asm(2,"));
}

static void test_regions(void)
{
    ID3DBlob *code = compiled("float4 main(float4 v : A) : SV_Target { return v * v; }", "ps_4_0"), *text;
    SIZE_T offsets[4] = {0}, total, end;

    CHECK_EQUAL(D3DGetTraceInstructionOffsets(BYTES(code), 0, 0, 4, offsets, &total), S_OK);
    CHECK(total == 2 && offsets[0] == 0x20 && offsets[1] == 0x3c && !offsets[2]);
    CHECK_EQUAL(D3DGetTraceInstructionOffsets(BYTES(code), 1, 1, 1, offsets, &total), S_OK);
    CHECK(total == 4 && offsets[0] == 0x14 && offsets[1] == 0x3c);
    CHECK_EQUAL(D3DGetTraceInstructionOffsets(BYTES(code), 2, 0, 1, offsets, &total), E_INVALIDARG);
    CHECK_EQUAL(D3DDisassembleRegion(BYTES(code), 0x40, NULL, 0x10, 2, &end, &text), S_OK);
    CHECK(end == 0x3c && !strcmp(DATA(text), "dcl_output o0.xyzw\nmul o0.xyzw, v0.xyzw, v0.xyzw\n"));
    CALL(text, Release);
    CHECK_EQUAL(D3DDisassembleRegion(BYTES(code), 0, NULL, 0x3c, 9, &end, &text), S_OK);
    CHECK(end == 0x40 && consume_text(text, "//\nret \n// Approximately 2 "));
    CHECK_EQUAL(D3DDisassembleRegion(BYTES(code), 0, NULL, 999, 1, &end, &text), E_INVALIDARG);
    CALL(code, Release);
}

/* Either interface gives the other, as the same object. */
static void test_reflection_interfaces(ID3DBlob *code)
{
    static const GUID direct3d_11 = {0x8d536ca1, 0x0cca, 0x4956, {0xa8, 0x37, 0x78, 0x69, 0x63, 0x75, 0x55, 0x84}};
    IUnknown *first, *second;

    CHECK_EQUAL(D3DReflect(BYTES(code), &direct3d_11, (void **)&first), S_OK);
    CHECK_EQUAL(CALL(first, QueryInterface, &IID_ID3D12ShaderReflection, (void **)&second), S_OK);
    CHECK(first == second && CALL(first, Release) == 1 && !CALL(second, Release));
}

static void test_bad_arguments(ID3DBlob *code)
{
    ID3DBlob *out = NULL;
    void *object;
    const void *data = DATA(code);
    SIZE_T size = SIZE(code);

    CHECK_EQUAL(D3DCompile(NULL, 0, NULL, NULL, NULL, "main", "ps_5_0", 0, 0, &out, NULL), E_FAIL);
    CHECK_EQUAL(D3DCompile(NULL, 9, NULL, NULL, NULL, "main", "ps_5_0", 0, 0, &out, NULL), INVALID_CALL);
    CHECK_EQUAL(D3DCompile(shader, 0, NULL, NULL, NULL, "main", "ps_5_0", 0, 0, &out, NULL), E_FAIL);
    CHECK_EQUAL(D3DCompile(TEXT_OF(shader), NULL, NULL, NULL, NULL, "ps_5_0", 0, 0, &out, NULL), INVALID_CALL);
    CHECK_EQUAL(D3DCompile(TEXT_OF(shader), NULL, NULL, NULL, "main", "ps_9_9", 0, 0, &out, NULL), INVALID_CALL);
    CHECK_EQUAL(D3DCompile(TEXT_OF(shader), NULL, NULL, NULL, "main", "ps_5_0", 0, 0, NULL, NULL), S_OK);
    CHECK_EQUAL(D3DCompile(TEXT_OF(shader), NULL, NULL, NULL, "main", "ps_5_0", 0x1800, 0, &out, NULL), INVALID_CALL);
    CHECK_EQUAL(D3DCompile(TEXT_OF("#nothing\nvoid main() {}"), NULL, NULL, NULL, "main", "ps_5_0",
            0, 0, &out, NULL), INVALID_DATA);
    CHECK_EQUAL(D3DCompile(TEXT_OF("int i; float4 main() : COLOR { return ~i; }"), NULL, NULL, NULL, "main", "ps_3_0",
            0, 0, &out, NULL), E_NOTIMPL);
    CHECK_EQUAL(D3DCompile(TEXT_OF("float4 main(uniform double d) : COLOR { return d; }"), NULL, NULL, NULL, "main",
            "ps_3_0", 0, 0, &out, NULL), E_FAIL);
    CHECK_EQUAL(D3DStripShader(NULL, 0, 0, NULL), E_FAIL);
    CHECK_EQUAL(D3DPreprocess(NULL, 0, NULL, NULL, NULL, &out, NULL), E_INVALIDARG);
    CHECK_EQUAL(D3DPreprocess(TEXT_OF(shader), NULL, NULL, NULL, NULL, NULL), E_INVALIDARG);
    CHECK_EQUAL(D3DAssemble(NULL, 0, NULL, NULL, NULL, 0, &out, NULL), INVALID_DATA);
    CHECK_EQUAL(D3DCompileFromFile(NULL, NULL, NULL, "main", "ps_5_0", 0, 0, &out, NULL), E_FAIL);
    CHECK_EQUAL(D3DReadFileToBlob(NULL, &out), 0x80070003);
    CHECK_EQUAL(D3DCreateBlob(4, NULL), INVALID_CALL);
    CHECK_EQUAL(D3DReflect(NULL, 0, &IID_REFLECTION, &object), INVALID_CALL);
    CHECK_EQUAL(D3DReflect(data, 8, &IID_REFLECTION, &object), INVALID_CALL);
    CHECK_EQUAL(D3DReflect(data, size - 1, &IID_REFLECTION, &object), INVALID_CALL);
    CHECK_EQUAL(D3DReflect(TEXT_OF(shader), &IID_REFLECTION, &object), INVALID_CALL);
    CHECK_EQUAL(D3DReflect(data, size, &IID_ID3D10Blob, &object), E_INVALIDARG);
    CHECK_EQUAL(D3DReflect(data, size, &IID_REFLECTION, NULL), E_FAIL);
    CHECK_EQUAL(D3DDisassemble(NULL, 0, 0, NULL, &out), INVALID_CALL);
    CHECK_EQUAL(D3DDisassemble(data, 0, 0, NULL, &out), E_INVALIDARG);
    CHECK_EQUAL(D3DDisassemble(data, 8, 0, NULL, &out), E_FAIL);
    CHECK_EQUAL(D3DDisassemble(data, size - 1, 0, NULL, &out), E_FAIL);
    CHECK_EQUAL(D3DStripShader(NULL, 0, 0, &out), INVALID_CALL);
    CHECK_EQUAL(D3DStripShader(data, 0, 0, &out), INVALID_CALL);
    CHECK_EQUAL(D3DStripShader(data, 8, 0, &out), INVALID_CALL);
    CHECK_EQUAL(D3DStripShader(data, size - 1, 0, &out), INVALID_CALL);
    CHECK_EQUAL(D3DStripShader(data, size, 0, NULL), E_FAIL);
    CHECK_EQUAL(D3DGetBlobPart(NULL, 0, 0, 0, &out), INVALID_CALL);
    CHECK_EQUAL(D3DGetBlobPart(data, 0, 0, 0, &out), INVALID_CALL);
    CHECK_EQUAL(D3DGetBlobPart(data, 8, 0, 0, &out), INVALID_CALL);
    CHECK_EQUAL(D3DGetBlobPart(data, size - 1, 0, 0, &out), INVALID_CALL);
    CHECK_EQUAL(D3DGetBlobPart(data, size, 0, 1, &out), INVALID_CALL);
    CHECK_EQUAL(D3DGetBlobPart(data, size, 0, 0, NULL), INVALID_CALL);
    CHECK_EQUAL(D3DGetBlobPart(data, size, D3D_BLOB_PRIVATE_DATA, 0, &out), E_FAIL);
    CHECK_EQUAL(D3DSetBlobPart(data, size, 0, 0, "a", 1, &out), INVALID_CALL);
    CHECK_EQUAL(D3DSetBlobPart(NULL, 0, D3D_BLOB_PRIVATE_DATA, 0, "a", 1, &out), INVALID_CALL);
    CHECK_EQUAL(D3DSetBlobPart(data, size, D3D_BLOB_PRIVATE_DATA, 0, NULL, 1, &out), INVALID_CALL);
    CHECK_EQUAL(D3DGetInputSignatureBlob(NULL, 0, &out), INVALID_CALL);
    CHECK_EQUAL(D3DGetInputSignatureBlob(data, 8, &out), INVALID_CALL);
    CHECK(!out);
}

static void *compile_again(void *expected)
{
    int all_same = 1;
    for (int i = 0; i < 4; ++i)
    {
        ID3DBlob *code = compiled(shader, "ps_5_0");
        all_same &= same(code, expected);
        CALL(code, Release);
    }
    return all_same ? expected : NULL;
}

static void test_threads(ID3DBlob *expected)
{
    pthread_t threads[8];
    pthread_attr_t small_stack;
    void *result;

    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, 256 << 10);
    for (size_t i = 0; i < COUNT(threads); ++i)
        CHECK_EQUAL(pthread_create(&threads[i], &small_stack, compile_again, expected), 0);
    for (size_t i = 0; i < COUNT(threads); ++i)
        CHECK(!pthread_join(threads[i], &result) && result);
}

int main(void)
{
    setbuf(stdout, NULL);
    ID3DBlob *code = compiled(shader, "ps_5_0");
    test_messages();
    test_includes();
    test_files();
    test_reflection(code);
    test_parts(code);
    test_debug_information();
    test_assembly();
    test_regions();
    test_reflection_interfaces(code);
    test_threads(code);
    test_bad_arguments(code);
    CHECK_EQUAL(CALL(code, Release), 0);
    printf("%d failures\n", failures);
    return failures != 0;
}
