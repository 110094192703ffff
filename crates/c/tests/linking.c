/* Libraries, the linker and sets of compressed shaders. */
#include "d3d.h"
#include "check.h"

#define OK(call) CHECK_EQUAL(call, S_OK)

static const char source[] =
    "Texture2D picture : register(t2); SamplerState smooth; float4 gain;\n"
    "Buffer<float> table; RWBuffer<float> log;\n"
    "export float4 Shade(float2 uv : TEXCOORD, out float depth)\n"
    "{ log[0] = depth = table[1]; return picture.Sample(smooth, uv) * gain; }\n";

static const D3D11_PARAMETER_DESC input =
    {.Name = "uv", .SemanticName = "UV", .Type = D3D_SVT_FLOAT, .Class = D3D_SVC_VECTOR, .Rows = 1, .Columns = 4};
static const D3D11_PARAMETER_DESC output =
    {.Name = "colour", .SemanticName = "SV_Target", .Type = D3D_SVT_FLOAT, .Class = D3D_SVC_VECTOR, .Rows = 1, .Columns = 4};

/* Whether a text has these words. It is released. */
static int says(ID3DBlob *text, const char *words)
{
    int found = text && strstr(DATA(text), words);
    if (text)
        CALL(text, Release);
    return found;
}

static void test_reflection(ID3DBlob *library)
{
    ID3D12LibraryReflection *reflection;
    D3D12_SHADER_INPUT_BIND_DESC binding;
    D3D12_PARAMETER_DESC parameter;
    D3D12_FUNCTION_DESC desc;

    CHECK_EQUAL(D3DReflectLibrary(BYTES(library), &IID_ID3D12ShaderReflection, (void **)&reflection), E_INVALIDARG);
    OK(D3DReflectLibrary(BYTES(library), &IID_ID3D12LibraryReflection, (void **)&reflection));
    ID3D12FunctionReflection *function = CALL(reflection, GetFunctionByIndex, 0);
    OK(CALL(function, GetDesc, &desc));
    CHECK(!strcmp(desc.Name, "Shade") && desc.FunctionParameterCount == 2 && desc.HasReturn);
    CHECK(desc.Version == 0xfff00050 && desc.BoundResources == 5 && desc.MinFeatureLevel == 0xb100);
    OK(CALL(function, GetResourceBindingDescByName, "picture", &binding));
    CHECK_EQUAL(binding.BindPoint, 2);
    OK(CALL(CALL(function, GetFunctionParameter, 0), GetDesc, &parameter));
    CHECK(!strcmp(parameter.SemanticName, "TEXCOORD") && parameter.Columns == 2 && parameter.FirstOutRegister == ~0u);
    OK(CALL(CALL(function, GetFunctionParameter, 1), GetDesc, &parameter));
    CHECK(!parameter.SemanticName && parameter.Flags == D3D_PF_OUT && parameter.FirstOutRegister == 1);
    CHECK_EQUAL(CALL(CALL(function, GetFunctionParameter, 2), GetDesc, &parameter), E_FAIL);
    CHECK_EQUAL(CALL(CALL(reflection, GetFunctionByIndex, 1), GetDesc, &desc), E_FAIL);
    CALL(reflection, Release);
}

static void test_linker(ID3DBlob *library)
{
    ID3D11ModuleInstance *instance, *entry, *none;
    ID3D11LinkingNode *first, *call, *last;
    ID3D11FunctionLinkingGraph *graph;
    ID3DBlob *shader, *text;
    ID3D11Module *module;
    ID3D11Linker *linker;

    CHECK_EQUAL(D3DLoadModule(source, sizeof(source), &module), E_FAIL);
    OK(D3DLoadModule(BYTES(library), &module));
    OK(CALL(module, CreateInstance, "N", &instance));
    OK(D3DCreateFunctionLinkingGraph(0, &graph));
    OK(CALL(graph, SetInputSignature, &input, 1, &first));
    OK(CALL(graph, CallFunction, "N", module, "Shade", &call));
    OK(CALL(graph, SetOutputSignature, &output, 1, &last));
    OK(CALL(graph, PassValueWithSwizzle, first, 0, "wz", call, 0, "xy"));
    OK(CALL(graph, PassValue, call, D3D_RETURN_PARAMETER_INDEX, last, 0));
    OK(CALL(graph, GenerateHlsl, 0, &text));
    CHECK(says(text, "N_Shade_n1_1 = uv.wz;\n"));
    OK(CALL(graph, CreateModuleInstance, &entry, &text));
    CHECK(!text);

    CHECK_EQUAL(CALL(graph, PassValue, last, 0, first, 0), E_FAIL);
    OK(CALL(graph, GetLastError, &text));
    CHECK(says(text, "error X9010"));
    CHECK_EQUAL(CALL(graph, CreateModuleInstance, &none, NULL), E_FAIL);
    CALL(graph, Release);
    CALL(module, Release);

    OK(D3DCreateLinker(&linker));
    OK(CALL(linker, UseLibrary, instance));
    CHECK_EQUAL(CALL(linker, Link, entry, "main", "ps_5_0", 0, &shader, &text), E_FAIL);
    CHECK(!shader && says(text, "not bound"));
    OK(CALL(instance, BindConstantBufferByName, "$Globals", 3, 32));
    CHECK_EQUAL(CALL(instance, BindConstantBuffer, 0, 4, 0), E_INVALIDARG);
    OK(CALL(instance, BindResource, 2, 7, 1));
    CHECK_EQUAL(CALL(instance, BindResourceByName, "absent", 0, 1), S_FALSE);
    OK(CALL(instance, BindSampler, 0, 6, 1));
    CHECK_EQUAL(CALL(instance, BindSamplerByName, "picture", 0, 1), S_FALSE);
    OK(CALL(instance, BindUnorderedAccessViewByName, "log", 1, 1));
    CHECK_EQUAL(CALL(instance, BindUnorderedAccessView, 5, 5, 1), S_FALSE);
    OK(CALL(instance, BindResourceAsUnorderedAccessViewByName, "table", 2, 1));
    CHECK_EQUAL(CALL(instance, BindResourceAsUnorderedAccessView, 0, 3, 1), E_INVALIDARG);
    CHECK_EQUAL(CALL(linker, AddClipPlaneFromCBuffer, 20, 0), E_INVALIDARG);
    CALL(instance, Release);
    CHECK_EQUAL(CALL(linker, Link, entry, "main", "gs_5_0", 0, &shader, NULL), E_INVALIDARG);
    OK(CALL(linker, Link, entry, "main", "ps_5_0", 0, &shader, NULL));
    const char *expected[] = {"v0.wz", "t7.xyzw, s6", "cb3[2].xyzw", "store_uav_typed u1", ", u2."};
    for (size_t at = 0; at < COUNT(expected); ++at)
    {
        OK(D3DDisassemble(BYTES(shader), 0, NULL, &text));
        CHECK(says(text, expected[at]));
    }
    IUnknown *held[] = {(void *)shader, (void *)linker, (void *)entry, (void *)first, (void *)call, (void *)last};
    for (size_t at = 0; at < COUNT(held); ++at)
        CHECK_EQUAL(CALL(held[at], Release), 0);
}

static void test_compression(ID3DBlob *library)
{
    D3D_SHADER_DATA shaders[] = {{source, sizeof(source)}, {BYTES(library)}};
    ID3DBlob *set, *results[2];
    UINT total;

    OK(D3DCompressShaders(2, shaders, D3D_COMPRESS_SHADER_KEEP_ALL_PARTS, &set));
    OK(D3DDecompressShaders(BYTES(set), 2, 1, NULL, 0, results, &total));
    CHECK(total == 2 && !results[1] && SIZE(results[0]) == SIZE(library) && !memcmp(DATA(results[0]), BYTES(library)));
    CALL(results[0], Release);
    OK(D3DDecompressShaders(BYTES(set), 1, 1, (UINT[]){0}, 0, results, NULL));
    CHECK(says(results[0], "export"));
    CHECK_EQUAL(D3DDecompressShaders(DATA(set), SIZE(set) - 1, 1, 0, NULL, 0, results, NULL), E_FAIL);
    CALL(set, Release);
}

int main(void)
{
    ID3DBlob *library, *text;

    CHECK(FAILED(D3DCompile(source, strlen(source), NULL, NULL, NULL, "Shade", "lib_5_0", 0, 0, &library, &text)));
    CHECK(says(text, "error X3713"));
    OK(D3DCompile(source, strlen(source), NULL, NULL, NULL, NULL, "lib_5_0", 0, 0, &library, NULL));
    test_reflection(library);
    test_linker(library);
    test_compression(library);
    CALL(library, Release);
    printf("%d failures\n", failures);
    return failures != 0;
}
