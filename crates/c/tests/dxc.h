/* DXC's interfaces for C, in the order of dxcapi.h, which is for C++ alone. */
#define COBJMACROS
#ifdef _WIN32
#include <windows.h>
#include <d3d12shader.h>
#else
#include <wsl/winadapter.h>
#include <directx/d3d12shader.h>
#define CoTaskMemFree free
#define SysFreeString(text) free((UINT *)(text) - 1)
#endif

#define OBJECT(name, methods) \
    typedef struct name name; \
    struct name##Methods \
    { \
        METHOD(HRESULT, QueryInterface, const GUID *, void *); \
        METHOD(ULONG, AddRef); \
        METHOD(ULONG, Release); \
        methods \
    }; \
    struct name { const struct name##Methods *v; }
#define METHOD(result, name, ...) result (STDMETHODCALLTYPE *name)(void *, ##__VA_ARGS__)
/* For a method that dxcapi.h declares without a calling convention. */
#if defined(_WIN32) && defined(__i386__)
#define CXX_METHOD __attribute__((thiscall))
#else
#define CXX_METHOD
#endif
#define CALL(object, name, ...) (object)->v->name(object, ##__VA_ARGS__)

typedef struct { const void *data; SIZE_T size; UINT encoding; } Buffer;
typedef struct { LPCWSTR name, value; } Define;

enum { UTF8 = 65001, UTF16 = 1200 };
enum { OUT_OBJECT = 1, OUT_ERRORS, OUT_PDB, OUT_HASH, OUT_DISASSEMBLY, OUT_HLSL, OUT_TEXT, OUT_REFLECTION, OUT_ROOT };
#define TAG(text) ((UINT)text[0] | text[1] << 8 | text[2] << 16 | text[3] << 24)

OBJECT(Blob,
    METHOD(void *, GetBufferPointer);
    METHOD(SIZE_T, GetBufferSize);
    METHOD(HRESULT, GetEncoding, BOOL *, UINT *);
    METHOD(const void *, GetStringPointer);
    METHOD(SIZE_T, GetStringLength);
);
OBJECT(Handler, METHOD(HRESULT, LoadSource, LPCWSTR, Blob **););
OBJECT(Allocator,
    METHOD(void *, Alloc, SIZE_T);
    METHOD(void *, Realloc, void *, SIZE_T);
    METHOD(void, Free, void *);
);
OBJECT(Result,
    METHOD(HRESULT, GetStatus, HRESULT *);
    METHOD(HRESULT, GetResult, Blob **);
    METHOD(HRESULT, GetErrorBuffer, Blob **);
    METHOD(BOOL, HasOutput, int);
    METHOD(HRESULT, GetOutput, int, const GUID *, Blob **, Blob **);
    METHOD(UINT, GetNumOutputs);
    METHOD(int, GetOutputByIndex, UINT);
    METHOD(int, PrimaryOutput);
);
OBJECT(Args,
    METHOD(LPCWSTR *, GetArguments);
    METHOD(UINT, GetCount);
    METHOD(HRESULT, AddArguments, LPCWSTR *, UINT);
    METHOD(HRESULT, AddArgumentsUTF8, const char **, UINT);
    METHOD(HRESULT, AddDefines, const Define *, UINT);
);
OBJECT(Compiler3,
    METHOD(HRESULT, Compile, const Buffer *, LPCWSTR *, UINT, Handler *, const GUID *, Result **);
    METHOD(HRESULT, Disassemble, const Buffer *, const GUID *, Result **);
);
OBJECT(Compiler2,
    METHOD(HRESULT, Compile, Blob *, LPCWSTR, LPCWSTR, LPCWSTR, LPCWSTR *, UINT, const Define *, UINT, Handler *, Result **);
    METHOD(HRESULT, Preprocess, Blob *, LPCWSTR, LPCWSTR *, UINT, const Define *, UINT, Handler *, Result **);
    METHOD(HRESULT, Disassemble, Blob *, Blob **);
    METHOD(HRESULT, CompileWithDebug, Blob *, LPCWSTR, LPCWSTR, LPCWSTR, LPCWSTR *, UINT, const Define *, UINT, Handler *,
            Result **, LPWSTR *, Blob **);
);
OBJECT(Utils,
    METHOD(HRESULT, CreateBlobFromBlob, Blob *, UINT, UINT, Blob **);
    METHOD(HRESULT, CreateBlobFromPinned, const void *, UINT, UINT, Blob **);
    METHOD(HRESULT, MoveToBlob, const void *, Allocator *, UINT, UINT, Blob **);
    METHOD(HRESULT, CreateBlob, const void *, UINT, UINT, Blob **);
    METHOD(HRESULT, LoadFile, LPCWSTR, UINT *, Blob **);
    METHOD(HRESULT, CreateReadOnlyStreamFromBlob, Blob *, void *);
    METHOD(HRESULT, CreateDefaultIncludeHandler, Handler **);
    METHOD(HRESULT, GetBlobAsUtf8, Blob *, Blob **);
    METHOD(HRESULT, GetBlobAsWide, Blob *, Blob **);
    METHOD(HRESULT, GetDxilContainerPart, const Buffer *, UINT, void **, UINT *);
    METHOD(HRESULT, CreateReflection, const Buffer *, const GUID *, void *);
    METHOD(HRESULT, BuildArguments, LPCWSTR, LPCWSTR, LPCWSTR, LPCWSTR *, UINT, const Define *, UINT, Args **);
    METHOD(HRESULT, GetPDBContents, Blob *, Blob **, Blob **);
);
OBJECT(Library,
    METHOD(HRESULT, SetMalloc, Allocator *);
    METHOD(HRESULT, CreateBlobFromBlob, Blob *, UINT, UINT, Blob **);
    METHOD(HRESULT, CreateBlobFromFile, LPCWSTR, UINT *, Blob **);
    METHOD(HRESULT, CreateBlobWithEncodingFromPinned, const void *, UINT, UINT, Blob **);
    METHOD(HRESULT, CreateBlobWithEncodingOnHeapCopy, const void *, UINT, UINT, Blob **);
    METHOD(HRESULT, CreateBlobWithEncodingOnMalloc, const void *, Allocator *, UINT, UINT, Blob **);
    METHOD(HRESULT, CreateIncludeHandler, Handler **);
    METHOD(HRESULT, CreateStreamFromBlobReadOnly, Blob *, void *);
    METHOD(HRESULT, GetBlobAsUtf8, Blob *, Blob **);
    METHOD(HRESULT, GetBlobAsWide, Blob *, Blob **);
);
OBJECT(Validator, METHOD(HRESULT, Validate, Blob *, UINT, Result **););
OBJECT(Builder,
    METHOD(HRESULT, Load, Blob *);
    METHOD(HRESULT, AddPart, UINT, Blob *);
    METHOD(HRESULT, RemovePart, UINT);
    METHOD(HRESULT, SerializeContainer, Result **);
);
OBJECT(Parts,
    METHOD(HRESULT, Load, Blob *);
    METHOD(HRESULT, GetPartCount, UINT *);
    METHOD(HRESULT, GetPartKind, UINT, UINT *);
    METHOD(HRESULT, GetPartContent, UINT, Blob **);
    METHOD(HRESULT, FindFirstPartKind, UINT, UINT *);
    METHOD(HRESULT, GetPartReflection, UINT, const GUID *, void *);
);
OBJECT(Linker,
    HRESULT (CXX_METHOD *RegisterLibrary)(void *, LPCWSTR, Blob *);
    METHOD(HRESULT, Link, LPCWSTR, LPCWSTR, LPCWSTR *, UINT, LPCWSTR *, UINT, Result **);
);
OBJECT(VersionInfo,
    METHOD(HRESULT, GetVersion, UINT *, UINT *);
    METHOD(HRESULT, GetFlags, UINT *);
    METHOD(HRESULT, GetCommitInfo, UINT *, char **);
);
/* The two differ in the type of their strings. */
#define PDB_SOURCES(Text) \
    METHOD(HRESULT, Load, Blob *); \
    METHOD(HRESULT, GetSourceCount, UINT *); \
    METHOD(HRESULT, GetSource, UINT, Blob **); \
    METHOD(HRESULT, GetSourceName, UINT, Text *);
#define PDB_OPTIONS(Text) \
    METHOD(HRESULT, GetFlagCount, UINT *); \
    METHOD(HRESULT, GetFlag, UINT, Text *); \
    METHOD(HRESULT, GetArgCount, UINT *); \
    METHOD(HRESULT, GetArg, UINT, Text *); \
    METHOD(HRESULT, GetArgPairCount, UINT *); \
    METHOD(HRESULT, GetArgPair, UINT, Text *, Text *); \
    METHOD(HRESULT, GetDefineCount, UINT *); \
    METHOD(HRESULT, GetDefine, UINT, Text *); \
    METHOD(HRESULT, GetTargetProfile, Text *); \
    METHOD(HRESULT, GetEntryPoint, Text *); \
    METHOD(HRESULT, GetMainFileName, Text *); \
    METHOD(HRESULT, GetHash, Blob **); \
    METHOD(HRESULT, GetName, Text *);
OBJECT(PdbUtils, PDB_SOURCES(LPWSTR) PDB_OPTIONS(LPWSTR)
    METHOD(BOOL, IsFullPDB);
);
OBJECT(PdbUtils2, PDB_SOURCES(Blob *)
    METHOD(HRESULT, GetLibraryPDBCount, UINT *);
    METHOD(HRESULT, GetLibraryPDB, UINT, void *, Blob **);
    PDB_OPTIONS(Blob *)
    METHOD(HRESULT, GetVersionInfo, VersionInfo **);
    METHOD(HRESULT, GetCustomToolchainID, UINT *);
    METHOD(HRESULT, GetCustomToolchainData, Blob **);
    METHOD(HRESULT, GetWholeDxil, Blob **);
    METHOD(BOOL, IsFullPDB);
    METHOD(BOOL, IsPDBRef);
);

#define ID(name, a, b, c, d) \
    static const GUID name[] = {{a, b, c, {d >> 56, d >> 48 & 255, d >> 40 & 255, d >> 32 & 255, d >> 24 & 255, \
            d >> 16 & 255, d >> 8 & 255, d & 255}}}
ID(COMPILER, 0x73e22d93, 0xe6ce, 0x47f3, 0xb5bff0664f39c1b0ull);
ID(UTILS, 0x6245d6af, 0x66e0, 0x48fd, 0x80b44d271796748cull);
ID(VALIDATOR, 0x8ca3e215, 0xf728, 0x4cf3, 0x8cdd88af917587a1ull);
ID(PARTS, 0xb9f54489, 0x55b8, 0x400c, 0xba3a1675e4728b91ull);
ID(BUILDER, 0x94134294, 0x411f, 0x4574, 0xb4d08741e25240d2ull);
ID(LINKER, 0xef6a8087, 0xb0ea, 0x4d56, 0x9e45d07e1a8b7806ull);
ID(PDB_UTILS, 0x54621dfb, 0xf2ce, 0x457e, 0xae8cec355faeec7cull);
ID(I_PDB_UTILS, 0xe6c9647e, 0x9d6a, 0x4c3b, 0xb94c524b5a6c343dull);
ID(I_PDB_UTILS2, 0x4315d938, 0xf369, 0x4f93, 0x95a2252017cc3807ull);
ID(I_UNKNOWN, 0, 0, 0, 0xc000000000000046ull);
ID(I_BLOB, 0x8ba5fb08, 0x5195, 0x40e2, 0xac580d989c3a0102ull);
ID(I_UTF8, 0x3da636c9, 0xba71, 0x4024, 0xa30130cbf125305bull);
ID(I_RESULT, 0x58346cda, 0xdde7, 0x4497, 0x94616f87af5e0659ull);
ID(I_COMPILER2, 0xa005a9d9, 0xb8bb, 0x4594, 0xb5c90e633bec4d37ull);
ID(I_COMPILER3, 0x228b4687, 0x5a6a, 0x4730, 0x900c9702b2203f54ull);
ID(I_UTILS, 0x4605c4cb, 0x2019, 0x492a, 0xada465f20bb7d67full);
ID(I_LIBRARY, 0xe5204dc7, 0xd18c, 0x4c3c, 0xbdfb851673980fe7ull);
ID(I_VALIDATOR, 0xa6e82bd2, 0x1fd7, 0x4826, 0x98112857e797f49aull);
ID(I_PARTS, 0xd2c21b26, 0x8350, 0x4bdc, 0x976a331ce6f4c54cull);
ID(I_BUILDER, 0x334b1f50, 0x2292, 0x4b35, 0x99a125588d8c17feull);
ID(I_LINKER, 0xf1b5be2a, 0x62dd, 0x4327, 0xa1c242ac1e1e78e6ull);
ID(I_VERSION2, 0xfb6904c4, 0x42f0, 0x4b62, 0x9c46983af7da7c83ull);
ID(I_SHADER_REFLECTION, 0x5a58797d, 0xa72c, 0x478d, 0x8ba2efc6b0efe88eull);
ID(I_LIBRARY_REFLECTION, 0x8e349d19, 0x54db, 0x4a56, 0x9dc9119d87bdb804ull);

HRESULT STDMETHODCALLTYPE DxcCreateInstance(const GUID *, const GUID *, void *);
HRESULT STDMETHODCALLTYPE DxcCreateInstance2(Allocator *, const GUID *, const GUID *, void *);
