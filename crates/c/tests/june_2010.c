/* Where d3dcompiler_43.dll differs from later versions. Every check here also passes with Microsoft's DLL. */
#include "d3d.h"
#include "check.h"

#ifndef _WIN32
#define D3DCompile D3DCompile_43
#define D3DDisassemble D3DDisassemble_43
#define D3DGetBlobPart D3DGetBlobPart_43
#define D3DGetInputSignatureBlob D3DGetInputSignatureBlob_43
#define D3DReflect D3DReflect_43
#define D3DStripShader D3DStripShader_43
#endif

static const GUID old_reflection = {0x0a233719, 0x3960, 0x4578, {0x9d, 0x7c, 0x20, 0x3b, 0x8b, 0x1d, 0x9c, 0xc1}};
static const char plain[] = "float4 main() : SV_Target { return 1; }";

static HRESULT compile(const char *source, const char *profile, UINT flags, ID3DBlob **code)
{
    return D3DCompile(source, strlen(source), NULL, NULL, NULL, "main", profile, flags, 0, code, NULL);
}

/* D3DX does not know the size of the code that it lists, and passes this one. */
static int lists_as(const char *source, const char *wanted)
{
    ID3DBlob *code, *text;
    if (compile(source, "ps_2_0", 0, &code) != S_OK || D3DDisassemble(DATA(code), 0x3fffffc, 0, NULL, &text) != S_OK)
        return 0;
    int fits = strstr(DATA(text), wanted) != NULL;
    CALL(code, Release);
    CALL(text, Release);
    return fits;
}

int main(void)
{
    ID3DBlob *code, *out = NULL;
    IUnknown *reflector;
    void *other;

    CHECK(lists_as("float4 main(float4 v : TEXCOORD) : COLOR { double export = 2; return v * export * 0.125L; }",
            "def c0, 0.25,"));
    CHECK(lists_as("float f(float x) { return 5; } float f(double x) { return 7; }\n"
            "float4 main(uniform double d) : COLOR { return f(d); }", "def c0, 7,"));
    CHECK_EQUAL(compile(plain, "ps_5_1", 0, &out), INVALID_CALL);
    CHECK_EQUAL(compile(plain, "ps_5_0", 1 << 21, &out), INVALID_CALL);

    CHECK_EQUAL(compile(plain, "ps_4_0", 0, &code), S_OK);
    CHECK_EQUAL(D3DReflect(BYTES(code), &IID_ID3D12ShaderReflection, &other), E_NOINTERFACE);
    CHECK_EQUAL(D3DReflect(BYTES(code), &old_reflection, (void **)&reflector), S_OK);
    CHECK_EQUAL(CALL(reflector, QueryInterface, &IID_ID3D12ShaderReflection, &other), E_NOINTERFACE);
    CHECK_EQUAL(CALL(reflector, Release), 0);
    CHECK_EQUAL(D3DReflect(DATA(code), 31, &old_reflection, &other), INVALID_CALL);
    CHECK_EQUAL(D3DReflect(DATA(code), 32, &old_reflection, &other), E_FAIL);
    CHECK_EQUAL(D3DStripShader(DATA(code), 32, 0, &out), E_FAIL);
    CHECK_EQUAL(D3DGetInputSignatureBlob(DATA(code), 32, &out), E_FAIL);
    CHECK_EQUAL(D3DGetBlobPart(BYTES(code), 10, 0, &out), INVALID_CALL);
    CHECK_EQUAL(D3DDisassemble(DATA(code), 0, 0, NULL, &out), E_FAIL);
    CALL(code, Release);

#ifndef _WIN32
    /* What D3DX passes for the code of this target is its own object, which must stay as it is. */
    ID3DBlob *object = (ID3DBlob *)1;
    CHECK_EQUAL(D3DCompile(TEXT_OF(plain), NULL, NULL, NULL, NULL, "__fx_2_0__", 0, 0, &object, &out), E_NOTIMPL);
    CHECK(object == (ID3DBlob *)1 && strstr(DATA(out), "system folder"));
    CALL(out, Release);
#endif
    printf("%d failures\n", failures);
    return failures != 0;
}
