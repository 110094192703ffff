/* Calls DxcCreateInstance's objects as engines do. Built with -DMICROSOFT, it checks only what holds for DXC too. */
#include "dxc.h"
#include "check.h"

#include <pthread.h>
#include <wchar.h>

#ifdef _WIN32
#define SLASH L"\\"
#else
#define SLASH L"/"
#endif

#define WORDS(...) (LPCWSTR[]){__VA_ARGS__}, COUNT(((LPCWSTR[]){__VA_ARGS__}))
#define OK(call) CHECK_EQUAL(call, S_OK)

static Compiler3 *compiler;
static Utils *utils;

static const char SHADER[] =
        "#define NARROW \"CBV(b1)\"\n"
        "#define WIDE \"RootFlags(0), \" NARROW \", DescriptorTable(SRV(t3, space = 2))\"\n"
        "cbuffer Frame : register(b1) { float unused; float3 tint; }\n"
        "Buffer<float> gains : register(t3, space2);\n"
        "float3 main(uint index : INDEX) : SV_Target { return tint * gains[index]; }\n";

/* Every object of a test is released at its end. */
static _Thread_local Blob *held[128];
static _Thread_local unsigned held_count;

static void *hold(void *object)
{
    if (object && held_count < COUNT(held))
        held[held_count++] = object;
    return object;
}

static void release_held(void)
{
    while (held_count)
    {
        Blob *object = held[--held_count];
        CALL(object, Release);
    }
}

static void *create(const GUID *class, const GUID *interface_id)
{
    void *object = NULL;
    OK(DxcCreateInstance(class, interface_id, &object));
    return hold(object);
}

static Blob *blob_of(const void *data, size_t size, UINT code_page)
{
    Blob *blob = NULL;
    OK(CALL(utils, CreateBlob, data, size, code_page, &blob));
    return hold(blob);
}

static Buffer buffer_of(Blob *blob)
{
    return (Buffer){CALL(blob, GetBufferPointer), CALL(blob, GetBufferSize), 0};
}

static int is_same(Blob *first, Blob *second)
{
    Buffer a = buffer_of(first), b = buffer_of(second);
    return a.size == b.size && !memcmp(a.data, b.data, a.size);
}

static HRESULT status_of(Result *result)
{
    HRESULT status = 1;
    OK(CALL(result, GetStatus, &status));
    return status;
}

static Blob *output(Result *result, int kind)
{
    Blob *blob = NULL;
    OK(CALL(result, GetOutput, kind, I_BLOB, &blob, NULL));
    return hold(blob);
}

static Blob *primary(Result *result)
{
    Blob *blob = NULL;
    OK(status_of(result));
    OK(CALL(result, GetResult, &blob));
    return hold(blob);
}

static const char *text(Result *result, int kind)
{
    Blob *blob = NULL;
    OK(CALL(result, GetOutput, kind, I_UTF8, &blob, NULL));
    CHECK_EQUAL(CALL(blob, GetStringLength), strlen(CALL(blob, GetStringPointer)));
    hold(blob);
    return CALL(blob, GetStringPointer);
}

static Result *compile(const char *source, Handler *handler, LPCWSTR *words, UINT count)
{
    Result *result = NULL;
    OK(CALL(compiler, Compile, &(Buffer){source, strlen(source), UTF8}, words, count, handler, I_RESULT, &result));
    return hold(result);
}

static int has_part(Blob *container, UINT tag)
{
    Buffer buffer = buffer_of(container);
    void *data;
    UINT size;
    return CALL(utils, GetDxilContainerPart, &buffer, tag, &data, &size) == S_OK;
}

/* The caller's own objects, which count their references. */
static int references, freed;
static wchar_t asked[512];

static HRESULT STDMETHODCALLTYPE no_interface(void *this, const GUID *id, void *out)
{
    (void)this, (void)id, (void)out;
    return E_NOINTERFACE;
}
static ULONG STDMETHODCALLTYPE add_ref(void *this) { return (void)this, ++references; }
static ULONG STDMETHODCALLTYPE release(void *this) { return (void)this, --references; }
static void *STDMETHODCALLTYPE allocate(void *this, SIZE_T size) { return (void)this, malloc(size); }
static void STDMETHODCALLTYPE free_block(void *this, void *block) { (void)this, ++freed, free(block); }

static HRESULT STDMETHODCALLTYPE load_source(void *this, LPCWSTR name, Blob **blob)
{
    static const char outer[] = "#include \"../gain.h\"\n";
    static const unsigned short inner[] = {0xfeff, '#', 'd', 'e', 'f', 'i', 'n', 'e', ' ', 'G', ' ', '7', '\n'};
    (void)this;
    wcscat(wcscat(asked, name), L";");
    *blob = NULL;
    if (wcsstr(name, L"outer.h"))
        return CALL(utils, CreateBlobFromPinned, outer, strlen(outer), UTF8, blob);
    return wcsstr(name, L"extra") ? CALL(utils, CreateBlob, inner, sizeof(inner), 0, blob) : E_FAIL;
}

static Handler handler = {&(struct HandlerMethods){no_interface, add_ref, release, load_source}};
static Allocator allocator = {&(struct AllocatorMethods){no_interface, add_ref, release, allocate, NULL, free_block}};

static void test_objects(void)
{
    VersionInfo *version;
    Compiler3 *same, *again;
    void *none = &none;
    UINT major, minor, commits;
    char *commit;
    CHECK_EQUAL(DxcCreateInstance(I_UTILS, I_UTILS, &none), 0x80040154);
    CHECK_EQUAL(DxcCreateInstance(COMPILER, I_UTILS, &none), E_NOINTERFACE);
    CHECK(!none);

    OK(CALL(compiler, QueryInterface, I_VERSION2, &version));
    OK(CALL(version, GetVersion, &major, &minor));
    CHECK(major == 1 && minor >= 8);
    OK(CALL(version, GetCommitInfo, &commits, &commit));
    CHECK(strlen(commit) > 4);
    CoTaskMemFree(commit);
    OK(CALL(version, QueryInterface, I_UNKNOWN, &same));
    OK(CALL(compiler, QueryInterface, I_UNKNOWN, &again));
    CHECK(same == again);
    hold(version), hold(same), hold(again);
}

static void test_blobs(void)
{
    Blob *string = blob_of("h\xc3\xa9", 3, UTF8), *wide, *narrow, *part, *pinned, *moved, *file;
    BOOL is_known;
    UINT code_page;
    CHECK_EQUAL(CALL(string, GetBufferSize), 4);
    OK(CALL(utils, GetBlobAsWide, string, &wide));
    CHECK(CALL(wide, GetStringLength) == 2 && !wcscmp(CALL(wide, GetStringPointer), L"h\xe9"));
    OK(CALL(utils, GetBlobAsUtf8, wide, &narrow));
    CHECK(is_same(narrow, string));
    OK(CALL(narrow, GetEncoding, &is_known, &code_page));
    CHECK(is_known && code_page == UTF8);

    OK(CALL(utils, CreateBlobFromBlob, narrow, 1, 2, &part));
    CALL(narrow, Release);
    CHECK(is_same(part, blob_of("\xc3\xa9", 2, 0)));
    CHECK(FAILED(CALL(utils, CreateBlobFromBlob, part, 1, 2, &narrow)));
    OK(CALL(utils, CreateBlobFromPinned, SHADER, 3, UTF8, &pinned));
    CHECK(CALL(pinned, GetBufferPointer) == SHADER);
    CHECK_EQUAL(CALL(pinned, QueryInterface, I_UTF8, &narrow), E_NOINTERFACE);

    OK(CALL(utils, MoveToBlob, calloc(1, 8), &allocator, 8, 0, &moved));
    CHECK_EQUAL(freed, 0);
    CALL(moved, Release);
    CHECK(freed > 0 && references == 0);

    FILE *header = fopen("gain.h", "wb");
    fputs("#define G 7\n", header);
    fclose(header);
    OK(CALL(utils, LoadFile, L"gain.h", NULL, &file));
    CHECK_EQUAL(CALL(file, GetBufferSize), 12);
    CHECK_EQUAL(CALL(utils, LoadFile, L"absent.h", NULL, &narrow), 0x80070002);
    hold(wide), hold(part), hold(pinned), hold(file);
}

static void test_includes(void)
{
    static const char source[] = "#include \"lib\\outer.h\"\n#include \"lib\\outer.h\"\nint gain = G;\n";
    Handler *files;
    Result *result = compile(source, &handler, WORDS(L"src/a.hlsl", L"-P", L"-I", L"extra/", L"-Fi", L"a.i"));
    CHECK(CALL(result, PrimaryOutput) == OUT_HLSL && strstr(text(result, OUT_HLSL), "= 7"));
    CHECK(!wcscmp(asked, L"." SLASH "src" SLASH "lib" SLASH "outer.h;." SLASH "src" SLASH "lib" SLASH ".." SLASH
            "gain.h;." SLASH "src" SLASH ".." SLASH "gain.h;." SLASH "extra" SLASH ".." SLASH "gain.h;"));
    CHECK_EQUAL(references, 0);
    CHECK_EQUAL(status_of(compile(source, NULL, WORDS(L"-T", L"ps_6_0"))), E_FAIL);

    OK(CALL(utils, CreateDefaultIncludeHandler, &files));
    result = compile("#include \"gain.h\"\n", hold(files), WORDS(L"a.hlsl", L"-Tps_6_0", L"-M", L"-Fo", L"a.cso"));
    CHECK(!strcmp(text(result, OUT_TEXT), "a.cso: a.hlsl \\\n gain.h\n"));
    CHECK(strstr(text(compile("#include \"Gain.H\"\nG", files, WORDS(L"-P")), OUT_HLSL), "\n7"));
}

static void test_messages(void)
{
    static const char narrowing[] = "float3 main(float4 p : P) : SV_Target {\nreturn p; }";
    Result *result = compile("float4 main() : SV_Target {\n  return oops; }", NULL, WORDS(L"-T ps_6_0"));
    CHECK_EQUAL(status_of(result), E_FAIL);
    CHECK(!strncmp(text(result, OUT_ERRORS), "hlsl.hlsl:2:10: error: ", 23));
    CHECK_EQUAL(buffer_of(output(result, OUT_OBJECT)).size, 0);

    result = compile(narrowing, NULL, WORDS(L"-Tps_6_0", L"-WX"));
    CHECK(status_of(result) == E_FAIL && strstr(text(result, OUT_ERRORS), "[-Werror,-Wconversion]"));
    result = compile(narrowing, NULL, WORDS(L"-Tps_6_0", L"-WX", L"-Wno-conversion"));
    CHECK(status_of(result) == S_OK && !*text(result, OUT_ERRORS));

    result = compile(SHADER, NULL, WORDS(L"-Tps_6_0", L"-Fh", L"a.h"));
    CHECK_EQUAL(status_of(result), E_INVALIDARG);
    CHECK(strstr(text(result, OUT_ERRORS), "Unknown argument: '-Fh'"));
}

static void check_reflection(ID3D12ShaderReflection *reflection)
{
    D3D12_SHADER_DESC shader;
    D3D12_SHADER_INPUT_BIND_DESC binding;
    D3D12_SHADER_VARIABLE_DESC variable;
    D3D12_SIGNATURE_PARAMETER_DESC input;
    OK(reflection->lpVtbl->GetDesc(hold(reflection), &shader));
    CHECK(shader.Version == 0x66 && shader.BoundResources == 2 && shader.InputParameters == 1);
    OK(reflection->lpVtbl->GetResourceBindingDescByName(reflection, "gains", &binding));
    CHECK(binding.BindPoint == 3 && binding.Space == 2);
    OK(reflection->lpVtbl->GetInputParameterDesc(reflection, 0, &input));
    CHECK(!strcmp(input.SemanticName, "INDEX"));
    ID3D12ShaderReflectionConstantBuffer *frame = reflection->lpVtbl->GetConstantBufferByIndex(reflection, 0);
    ID3D12ShaderReflectionVariable *tint = frame->lpVtbl->GetVariableByName(frame, "tint");
    OK(tint->lpVtbl->GetDesc(tint, &variable));
    CHECK(variable.StartOffset == 4 && variable.Size == 12 && variable.uFlags == D3D_SVF_USED);
    ID3D12ShaderReflectionVariable *absent = frame->lpVtbl->GetVariableByName(frame, "absent");
    CHECK_EQUAL(absent->lpVtbl->GetDesc(absent, &variable), E_FAIL);
}

static void test_outputs(void)
{
    Result *result = compile(SHADER, NULL, WORDS(L"-Tps_6_6", L"-rootsig-define", L"WIDE", L"-Qstrip_reflect",
            L"-Qstrip_rootsignature", L"-Fre", L"a.refl", L"-Zi", L"-Fd", L"a.pdb")), *listed;
    Blob *object = primary(result), *blob, *name;
    ID3D12ShaderReflection *reflection;
    CHECK(!*text(result, OUT_ERRORS));
    CHECK(has_part(object, TAG("DXIL")) && !has_part(object, TAG("STAT")) && !has_part(object, TAG("RTS0")));
    CHECK(has_part(output(result, OUT_ROOT), TAG("RTS0")));
    CHECK_EQUAL(buffer_of(output(result, OUT_HASH)).size, 20);
    CHECK(CALL(result, GetOutputByIndex, 0) == OUT_OBJECT && !CALL(result, HasOutput, OUT_HLSL));
    CHECK_EQUAL(CALL(result, GetOutput, OUT_HLSL, I_BLOB, &blob, NULL), E_INVALIDARG);
    OK(CALL(result, GetOutput, OUT_PDB, I_BLOB, &blob, &name));
    CHECK(!wcscmp(CALL(name, GetStringPointer), L"a.pdb"));
    hold(blob), hold(name);

    Buffer buffer = buffer_of(output(result, OUT_REFLECTION));
    OK(CALL(utils, CreateReflection, &buffer, I_SHADER_REFLECTION, &reflection));
    check_reflection(reflection);

    buffer = buffer_of(object);
    OK(CALL(compiler, Disassemble, &buffer, I_RESULT, &listed));
    CHECK(strstr(text(hold(listed), OUT_DISASSEMBLY), "define void @main()"));
    buffer.size /= 2;
    CHECK_EQUAL(CALL(compiler, Disassemble, &buffer, I_RESULT, &listed), 0x80aa000d);
    CHECK(FAILED(CALL(utils, CreateReflection, &buffer, I_SHADER_REFLECTION, &reflection)));
}

static void test_older_interfaces(void)
{
    static const char source[] = "float4 pixel() : SV_Target { return GAIN * ONE; }";
    static const Define defines[] = {{L"GAIN", L"0.5"}, {L"ONE", NULL}};
    Compiler2 *older = create(COMPILER, I_COMPILER2);
    Library *library = create(UTILS, I_LIBRARY);
    Blob *blob, *listing, *debug;
    Result *result;
    Args *args;
    LPWSTR name;
    OK(CALL(library, CreateBlobWithEncodingFromPinned, source, strlen(source), UTF8, &blob));
    OK(CALL(older, Compile, hold(blob), L"a.hlsl", L"pixel", L"ps_6_0", WORDS(L"-E", L"old"), defines, 2, NULL, &result));
    Blob *object = primary(hold(result));
    OK(CALL(older, Disassemble, object, &listing));
    CHECK(strstr(CALL(listing, GetBufferPointer), "float 5.000000e-01"));

    OK(CALL(utils, BuildArguments, L"a.hlsl", L"pixel", L"ps_6_0", NULL, 0, defines, 1, &args));
    OK(CALL(args, AddArgumentsUTF8, (const char *[]){"-DONE"}, 1));
    CHECK(CALL(args, GetCount) == 8 && !wcscmp(CALL(args, GetArguments)[6], L"GAIN=0.5"));
    CHECK(is_same(primary(compile(source, NULL, CALL(args, GetArguments), 8)), object));

    OK(CALL(older, Preprocess, blob, L"a.hlsl", NULL, 0, defines, 2, NULL, &result));
    CHECK(strstr(buffer_of(primary(hold(result))).data, "0.5 * 1"));
    OK(CALL(older, CompileWithDebug, blob, L"a.hlsl", L"pixel", L"ps_6_0", WORDS(L"-Zi"), defines, 2, NULL, &result,
            &name, &debug));
    CHECK(wcsstr(name, L".pdb"));
    CoTaskMemFree(name);
    hold(listing), hold(args), hold(result), hold(debug);
}

static void test_pdb(void)
{
    Result *result = compile(SHADER, NULL, WORDS(L"-Tps_6_0", L"-Zi", L"-DGAIN=2"));
    PdbUtils2 *reader = create(PDB_UTILS, I_PDB_UTILS2);
    PdbUtils *older;
    VersionInfo *version;
    Blob *pdb = output(result, OUT_PDB), *source, *define, *hash, *container;
    LPWSTR entry;
    UINT count, minor;
    OK(CALL(reader, Load, pdb));
    OK(CALL(reader, GetSourceCount, &count));
    OK(CALL(reader, GetSource, 0, &source));
    CHECK(count == 1 && !strcmp(buffer_of(hold(source)).data, SHADER));
    CHECK_EQUAL(CALL(reader, GetSource, 1, &source), E_INVALIDARG);
    OK(CALL(reader, GetDefine, 0, &define));
    CHECK(!wcscmp(buffer_of(hold(define)).data, L"GAIN=2"));
    OK(CALL(reader, GetHash, &hash));
    CHECK(is_same(hold(hash), output(result, OUT_HASH)));
    OK(CALL(reader, GetVersionInfo, &version));
    OK(CALL(version, GetVersion, &count, &minor));
    CHECK(count == 1 && CALL(reader, IsFullPDB) && !CALL(reader, IsPDBRef));

    OK(CALL(reader, QueryInterface, I_PDB_UTILS, &older));
    OK(CALL(older, GetEntryPoint, &entry));
    CHECK(!wcscmp(entry, L"main") && ((UINT *)entry)[-1] == 4 * sizeof(*entry) && CALL(older, IsFullPDB));
    SysFreeString(entry);
    OK(CALL(older, Load, primary(result)));
    CHECK(CALL(reader, IsPDBRef));

    OK(CALL(utils, GetPDBContents, pdb, &hash, &container));
    CHECK(buffer_of(hold(hash)).size == 16 && has_part(hold(container), TAG("ILDB")));
    hold(older), hold(version);
}

static Result *with_root_signature(Blob *shader, LPCWSTR macro)
{
    Buffer root = buffer_of(primary(compile(SHADER, NULL, WORDS(L"-Trootsig_1_1", L"-E", macro))));
    Builder *builder = create(BUILDER, I_BUILDER);
    Result *result;
    void *data;
    UINT size;
    OK(CALL(utils, GetDxilContainerPart, &root, TAG("RTS0"), &data, &size));
    OK(CALL(builder, Load, shader));
    OK(CALL(builder, AddPart, TAG("RTS0"), blob_of(data, size, 0)));
    CHECK_EQUAL(CALL(builder, AddPart, TAG("RTS0"), blob_of(data, size, 0)), 0x80aa0011);
    CHECK_EQUAL(CALL(builder, RemovePart, TAG("DXIL")), E_INVALIDARG);
    OK(CALL(builder, RemovePart, TAG("STAT")));
    OK(CALL(builder, SerializeContainer, &result));
    return hold(result);
}

static void test_containers(void)
{
    Blob *shader = primary(compile(SHADER, NULL, WORDS(L"-Tps_6_6"))), *part;
    Parts *parts = create(PARTS, I_PARTS);
    ID3D12ShaderReflection *reflection;
    UINT count, index, tag;
    OK(CALL(parts, Load, shader));
    OK(CALL(parts, GetPartCount, &count));
    CHECK(FAILED(CALL(parts, GetPartKind, count, &tag)) && FAILED(CALL(parts, FindFirstPartKind, TAG("RTS0"), &index)));
    OK(CALL(parts, FindFirstPartKind, TAG("DXIL"), &index));
    OK(CALL(parts, GetPartKind, index, &tag));
    CHECK_EQUAL(tag, TAG("DXIL"));
    OK(CALL(parts, GetPartContent, index, &part));
    CHECK(!memcmp((char *)CALL(part, GetBufferPointer) + 8, "DXIL", 4));
    OK(CALL(parts, GetPartReflection, index, I_SHADER_REFLECTION, &reflection));
    check_reflection(reflection);
    hold(part);

    Blob *rooted = primary(with_root_signature(shader, L"WIDE"));
    CHECK(has_part(rooted, TAG("RTS0")) && !has_part(rooted, TAG("STAT")));
    CHECK(FAILED(status_of(with_root_signature(shader, L"NARROW"))));

    Validator *validator = create(VALIDATOR, I_VALIDATOR);
    Result *result;
    OK(CALL(validator, Validate, rooted, 1, &result));
    CHECK(is_same(primary(hold(result)), rooted));
#ifndef MICROSOFT
    CHECK(strstr(text(result, OUT_ERRORS), "does not have DXIL's validation rules"));
    Buffer bytes = buffer_of(rooted);
    Blob *unsigned_copy = blob_of(bytes.data, bytes.size, 0);
    memset((char *)CALL(unsigned_copy, GetBufferPointer) + 4, 0, 16);
    OK(CALL(validator, Validate, unsigned_copy, 1, &result));
    CHECK(status_of(hold(result)) == (HRESULT)E_NOTIMPL && strstr(text(result, OUT_ERRORS), "IDxcValidator"));
#endif
}

static void test_libraries(void)
{
    Blob *helper = primary(compile("Buffer<float> gains : register(t3);\n"
            "export float gain(uint index) { return gains[index]; }", NULL, WORDS(L"-Tlib_6_3")));
    Blob *user = primary(compile("float gain(uint index);\n"
            "[shader(\"pixel\")] float shade(uint index : INDEX) : SV_Target { return gain(index); }", NULL,
            WORDS(L"-Tlib_6_3")));
    Buffer buffer = buffer_of(helper);
    ID3D12LibraryReflection *library;
    D3D12_LIBRARY_DESC whole;
    D3D12_FUNCTION_DESC one;
    D3D12_SHADER_INPUT_BIND_DESC binding;
    OK(CALL(utils, CreateReflection, &buffer, I_LIBRARY_REFLECTION, &library));
    OK(library->lpVtbl->GetDesc(hold(library), &whole));
    CHECK_EQUAL(whole.FunctionCount, 1);
    ID3D12FunctionReflection *function = library->lpVtbl->GetFunctionByIndex(library, 0);
    OK(function->lpVtbl->GetDesc(function, &one));
    CHECK(one.Version == 0x60063 && one.BoundResources == 1 && !strcmp(one.Name, "\1?gain@@YAMI@Z"));
    OK(function->lpVtbl->GetResourceBindingDescByName(function, "gains", &binding));
    CHECK_EQUAL(binding.BindPoint, 3);
    function = library->lpVtbl->GetFunctionByIndex(library, 1);
    CHECK_EQUAL(function->lpVtbl->GetDesc(function, &one), E_FAIL);

    Linker *linker = create(LINKER, I_LINKER);
    ID3D12ShaderReflection *shader;
    Result *result;
    OK(CALL(linker, RegisterLibrary, L"helper", helper));
    OK(CALL(linker, RegisterLibrary, L"user", user));
    CHECK_EQUAL(CALL(linker, RegisterLibrary, L"user", user), E_INVALIDARG);
    OK(CALL(linker, Link, L"shade", L"ps_6_0", WORDS(L"helper", L"user"), NULL, 0, &result));
    buffer = buffer_of(primary(hold(result)));
    OK(CALL(utils, CreateReflection, &buffer, I_SHADER_REFLECTION, &shader));
    OK(shader->lpVtbl->GetResourceBindingDesc(hold(shader), 0, &binding));
    CHECK(!strcmp(binding.Name, "gains") && binding.BindPoint == 3);
    OK(CALL(linker, Link, L"shade", L"ps_6_0", WORDS(L"user"), NULL, 0, &result));
    CHECK(FAILED(status_of(hold(result))) && strstr(text(result, OUT_ERRORS), "gain"));
}

static void *compile_again(void *expected)
{
    int matches = is_same(primary(compile(SHADER, NULL, WORDS(L"-Tps_6_6"))), expected);
    release_held();
    return matches ? expected : NULL;
}

static void test_threads(void)
{
    Blob *expected = primary(compile(SHADER, NULL, WORDS(L"-Tps_6_6")));
    pthread_t threads[4];
    void *answer;
    for (unsigned i = 0; i < COUNT(threads); ++i)
        pthread_create(&threads[i], NULL, compile_again, expected);
    for (unsigned i = 0; i < COUNT(threads); ++i)
        CHECK(!pthread_join(threads[i], &answer) && answer);
}

#ifndef MICROSOFT
static void test_spirv(void)
{
    Blob *module = primary(compile(SHADER, NULL, WORDS(L"-Tps_6_6", L"-spirv", L"-fspv-target-env=vulkan1.2")));
    const UINT *words = CALL(module, GetBufferPointer);
    CHECK(words[0] == 0x07230203 && words[1] == 0x00010500);
}
#endif

#if !defined(MICROSOFT) && !defined(_WIN32)
#include <vkd3d_shader.h>

/* The same library takes what it has compiled as a translation layer would give it. */
static void test_translation(void)
{
    static const char source[] = "[numthreads(4, 2, 1)] void main()"
            "{ RWByteAddressBuffer b = ResourceDescriptorHeap[3]; b.Store<uint16_t>(2, WaveActiveSum(b.Load<uint16_t>(6))); }";
    Buffer dxil = buffer_of(primary(compile(source, NULL, WORDS(L"-Tcs_6_6", L"-enable-16bit-types"))));
    struct vkd3d_shader_scan_descriptor_info scan = {.type = VKD3D_SHADER_STRUCTURE_TYPE_SCAN_DESCRIPTOR_INFO};
    struct vkd3d_shader_compile_info info = {.type = VKD3D_SHADER_STRUCTURE_TYPE_COMPILE_INFO, .next = &scan,
            .source = {dxil.data, dxil.size}, .source_type = VKD3D_SHADER_SOURCE_DXBC_DXIL,
            .target_type = VKD3D_SHADER_TARGET_SPIRV_BINARY};
    struct vkd3d_shader_code module;

    CHECK_EQUAL(vkd3d_shader_compile(&info, &module, NULL), VKD3D_OK);
    CHECK(((const UINT *)module.code)[0] == 0x07230203 && ((const UINT *)module.code)[1] == 0x00010300);
    CHECK(scan.descriptor_count == 1 && scan.descriptors->register_space == ~0u && scan.descriptors->count == ~0u);
    vkd3d_shader_free_scan_descriptor_info(&scan);
    vkd3d_shader_free_shader_code(&module);
}
#endif

int main(void)
{
    void (*tests[])(void) = {
        test_objects, test_blobs, test_includes, test_messages, test_outputs, test_older_interfaces, test_containers,
        test_pdb, test_libraries, test_threads,
#ifndef MICROSOFT
        test_spirv,
#endif
#if !defined(MICROSOFT) && !defined(_WIN32)
        test_translation,
#endif
    };
    setbuf(stdout, NULL);
    OK(DxcCreateInstance(COMPILER, I_COMPILER3, &compiler));
#ifdef MICROSOFT
    OK(DxcCreateInstance(UTILS, I_UTILS, &utils));
#else
    OK(DxcCreateInstance2(&allocator, UTILS, I_UTILS, &utils));
#endif
    for (unsigned i = 0; i < COUNT(tests); ++i)
    {
        tests[i]();
        release_held();
    }
    CHECK(!CALL(utils, Release) && !CALL(compiler, Release));
    printf("%d failures\n", failures);
    return failures != 0;
}
