/* The d3dcompiler calls of libferrofx_c, for systems without Microsoft's d3dcompiler.h.
 *
 * Types come from Microsoft's DirectX-Headers: add their wsl/stubs directory to the include path,
 * and include this file first. On x86-64 the calls and methods have the Windows calling
 * convention, as in libvkd3d-utils. A file name is UTF-16.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef FERROFX_D3DCOMPILER_H
#define FERROFX_D3DCOMPILER_H

#include <stdint.h>
#include <basetsd.h>

#ifdef __x86_64__
#undef __stdcall
#undef STDMETHODCALLTYPE
#define __stdcall __attribute__((ms_abi))
#define STDMETHODCALLTYPE __stdcall
#endif

#include <wsl/winadapter.h>
#include <directx/d3d12shader.h>

#ifdef __cplusplus
extern "C" {
#endif

#define D3D_COMPILE_STANDARD_FILE_INCLUDE ((ID3DInclude *)(uintptr_t)1)

#define D3DCOMPILE_DEBUG (1u << 0)
#define D3DCOMPILE_SKIP_VALIDATION (1u << 1)
#define D3DCOMPILE_SKIP_OPTIMIZATION (1u << 2)
#define D3DCOMPILE_PACK_MATRIX_ROW_MAJOR (1u << 3)
#define D3DCOMPILE_PACK_MATRIX_COLUMN_MAJOR (1u << 4)
#define D3DCOMPILE_PARTIAL_PRECISION (1u << 5)
#define D3DCOMPILE_NO_PRESHADER (1u << 8)
#define D3DCOMPILE_AVOID_FLOW_CONTROL (1u << 9)
#define D3DCOMPILE_PREFER_FLOW_CONTROL (1u << 10)
#define D3DCOMPILE_ENABLE_STRICTNESS (1u << 11)
#define D3DCOMPILE_ENABLE_BACKWARDS_COMPATIBILITY (1u << 12)
#define D3DCOMPILE_IEEE_STRICTNESS (1u << 13)
#define D3DCOMPILE_OPTIMIZATION_LEVEL0 (1u << 14)
#define D3DCOMPILE_OPTIMIZATION_LEVEL1 0u
#define D3DCOMPILE_OPTIMIZATION_LEVEL2 (3u << 14)
#define D3DCOMPILE_OPTIMIZATION_LEVEL3 (1u << 15)
#define D3DCOMPILE_WARNINGS_ARE_ERRORS (1u << 18)
#define D3DCOMPILE_RESOURCES_MAY_ALIAS (1u << 19)
#define D3DCOMPILE_ENABLE_UNBOUNDED_DESCRIPTOR_TABLES (1u << 20)
#define D3DCOMPILE_ALL_RESOURCES_BOUND (1u << 21)

#define D3D_DISASM_ENABLE_INSTRUCTION_NUMBERING 0x04u
#define D3D_DISASM_DISABLE_DEBUG_INFO 0x10u
#define D3D_DISASM_ENABLE_INSTRUCTION_OFFSET 0x20u
#define D3D_DISASM_INSTRUCTION_ONLY 0x40u
#define D3D_DISASM_PRINT_HEX_LITERALS 0x80u

#define D3D_GET_INST_OFFSETS_INCLUDE_NON_EXECUTABLE 1u

enum
{
    D3DCOMPILER_STRIP_REFLECTION_DATA = 1,
    D3DCOMPILER_STRIP_DEBUG_INFO = 2,
    D3DCOMPILER_STRIP_TEST_BLOBS = 4,
    D3DCOMPILER_STRIP_PRIVATE_DATA = 8,
    D3DCOMPILER_STRIP_ROOT_SIGNATURE = 16
};

typedef enum D3D_BLOB_PART
{
    D3D_BLOB_INPUT_SIGNATURE_BLOB,
    D3D_BLOB_OUTPUT_SIGNATURE_BLOB,
    D3D_BLOB_INPUT_AND_OUTPUT_SIGNATURE_BLOB,
    D3D_BLOB_PATCH_CONSTANT_SIGNATURE_BLOB,
    D3D_BLOB_ALL_SIGNATURE_BLOB,
    D3D_BLOB_DEBUG_INFO,
    D3D_BLOB_LEGACY_SHADER,
    D3D_BLOB_XNA_PREPASS_SHADER,
    D3D_BLOB_XNA_SHADER,
    D3D_BLOB_PDB,
    D3D_BLOB_PRIVATE_DATA,
    D3D_BLOB_ROOT_SIGNATURE,
    D3D_BLOB_DEBUG_NAME
} D3D_BLOB_PART;

HRESULT __stdcall D3DCompile(const void *text, SIZE_T size, const char *name,
        const D3D_SHADER_MACRO *macros, ID3DInclude *include, const char *entry, const char *profile,
        UINT flags, UINT effect_flags, ID3DBlob **code, ID3DBlob **messages);
HRESULT __stdcall D3DCompile2(const void *text, SIZE_T size, const char *name,
        const D3D_SHADER_MACRO *macros, ID3DInclude *include, const char *entry, const char *profile,
        UINT flags, UINT effect_flags, UINT secondary_flags, const void *secondary,
        SIZE_T secondary_size, ID3DBlob **code, ID3DBlob **messages);
/* vkd3d's addition. The version is the number in the name of the DLL that the caller stands for. */
HRESULT __stdcall D3DCompile2VKD3D(const void *text, SIZE_T size, const char *name,
        const D3D_SHADER_MACRO *macros, ID3DInclude *include, const char *entry, const char *profile,
        UINT flags, UINT effect_flags, UINT secondary_flags, const void *secondary,
        SIZE_T secondary_size, ID3DBlob **code, ID3DBlob **messages, UINT version);
HRESULT __stdcall D3DCompileFromFile(const uint16_t *name, const D3D_SHADER_MACRO *macros,
        ID3DInclude *include, const char *entry, const char *profile, UINT flags, UINT effect_flags,
        ID3DBlob **code, ID3DBlob **messages);
HRESULT __stdcall D3DPreprocess(const void *text, SIZE_T size, const char *name,
        const D3D_SHADER_MACRO *macros, ID3DInclude *include, ID3DBlob **result, ID3DBlob **messages);
HRESULT __stdcall D3DAssemble(const void *text, SIZE_T size, const char *name,
        const D3D_SHADER_MACRO *macros, ID3DInclude *include, UINT flags, ID3DBlob **code,
        ID3DBlob **messages);

HRESULT __stdcall D3DDisassemble(const void *code, SIZE_T size, UINT flags, const char *comment,
        ID3DBlob **listing);
HRESULT __stdcall D3DDisassembleRegion(const void *code, SIZE_T size, UINT flags, const char *comment,
        SIZE_T start_offset, SIZE_T count, SIZE_T *end_offset, ID3DBlob **listing);
HRESULT __stdcall D3DGetTraceInstructionOffsets(const void *code, SIZE_T size, UINT flags, SIZE_T start,
        SIZE_T count, SIZE_T *offsets, SIZE_T *total);
HRESULT __stdcall D3DReflect(const void *code, SIZE_T size, REFIID id, void **reflector);
HRESULT __stdcall D3DStripShader(const void *code, SIZE_T size, UINT flags, ID3DBlob **result);
HRESULT __stdcall D3DGetBlobPart(const void *code, SIZE_T size, D3D_BLOB_PART part, UINT flags,
        ID3DBlob **result);
HRESULT __stdcall D3DSetBlobPart(const void *code, SIZE_T size, D3D_BLOB_PART part, UINT flags,
        const void *value, SIZE_T value_size, ID3DBlob **result);
HRESULT __stdcall D3DGetInputSignatureBlob(const void *code, SIZE_T size, ID3DBlob **result);
HRESULT __stdcall D3DGetOutputSignatureBlob(const void *code, SIZE_T size, ID3DBlob **result);
HRESULT __stdcall D3DGetInputAndOutputSignatureBlob(const void *code, SIZE_T size, ID3DBlob **result);
HRESULT __stdcall D3DGetDebugInfo(const void *code, SIZE_T size, ID3DBlob **result);

/* Linking. The structure has the same fields in Direct3D 11 and 12. */
typedef D3D12_PARAMETER_DESC D3D11_PARAMETER_DESC;

#define FERROFX_IUNKNOWN \
    STDMETHOD(QueryInterface)(THIS_ REFIID id, void **object) PURE; \
    STDMETHOD_(ULONG, AddRef)(THIS) PURE; \
    STDMETHOD_(ULONG, Release)(THIS) PURE;

DEFINE_GUID(IID_ID3D11ModuleInstance, 0x469e07f7, 0x045a, 0x48d5,
        0xaa, 0x12, 0x68, 0xa4, 0x78, 0xcd, 0xf7, 0x5d);
#undef INTERFACE
#define INTERFACE ID3D11ModuleInstance
DECLARE_INTERFACE_(ID3D11ModuleInstance, IUnknown)
{
    FERROFX_IUNKNOWN
    STDMETHOD(BindConstantBuffer)(THIS_ UINT from, UINT to, UINT offset) PURE;
    STDMETHOD(BindConstantBufferByName)(THIS_ const char *name, UINT to, UINT offset) PURE;
    STDMETHOD(BindResource)(THIS_ UINT from, UINT to, UINT count) PURE;
    STDMETHOD(BindResourceByName)(THIS_ const char *name, UINT to, UINT count) PURE;
    STDMETHOD(BindSampler)(THIS_ UINT from, UINT to, UINT count) PURE;
    STDMETHOD(BindSamplerByName)(THIS_ const char *name, UINT to, UINT count) PURE;
    STDMETHOD(BindUnorderedAccessView)(THIS_ UINT from, UINT to, UINT count) PURE;
    STDMETHOD(BindUnorderedAccessViewByName)(THIS_ const char *name, UINT to, UINT count) PURE;
    STDMETHOD(BindResourceAsUnorderedAccessView)(THIS_ UINT from, UINT to, UINT count) PURE;
    STDMETHOD(BindResourceAsUnorderedAccessViewByName)(THIS_ const char *name, UINT to, UINT count) PURE;
};

DEFINE_GUID(IID_ID3D11Module, 0xcac701ee, 0x80fc, 0x4122,
        0x82, 0x42, 0x10, 0xb3, 0x9c, 0x8c, 0xec, 0x34);
#undef INTERFACE
#define INTERFACE ID3D11Module
DECLARE_INTERFACE_(ID3D11Module, IUnknown)
{
    FERROFX_IUNKNOWN
    STDMETHOD(CreateInstance)(THIS_ const char *name_space, ID3D11ModuleInstance **instance) PURE;
};

DEFINE_GUID(IID_ID3D11Linker, 0x59a6cd0e, 0xe10d, 0x4c1f,
        0x88, 0xc0, 0x63, 0xab, 0xa1, 0xda, 0xf3, 0x0e);
#undef INTERFACE
#define INTERFACE ID3D11Linker
DECLARE_INTERFACE_(ID3D11Linker, IUnknown)
{
    FERROFX_IUNKNOWN
    STDMETHOD(Link)(THIS_ ID3D11ModuleInstance *entry, const char *name, const char *profile, UINT flags,
            ID3DBlob **code, ID3DBlob **messages) PURE;
    STDMETHOD(UseLibrary)(THIS_ ID3D11ModuleInstance *library) PURE;
    STDMETHOD(AddClipPlaneFromCBuffer)(THIS_ UINT slot, UINT row) PURE;
};

DEFINE_GUID(IID_ID3D11LinkingNode, 0xd80dd70c, 0x8d2f, 0x4751,
        0x94, 0xa1, 0x03, 0xc7, 0x9b, 0x35, 0x56, 0xdb);
#undef INTERFACE
#define INTERFACE ID3D11LinkingNode
DECLARE_INTERFACE_(ID3D11LinkingNode, IUnknown)
{
    FERROFX_IUNKNOWN
};

DEFINE_GUID(IID_ID3D11FunctionLinkingGraph, 0x54133220, 0x1ce8, 0x43d3,
        0x82, 0x36, 0x98, 0x55, 0xc5, 0xce, 0xec, 0xff);
#undef INTERFACE
#define INTERFACE ID3D11FunctionLinkingGraph
DECLARE_INTERFACE_(ID3D11FunctionLinkingGraph, IUnknown)
{
    FERROFX_IUNKNOWN
    STDMETHOD(CreateModuleInstance)(THIS_ ID3D11ModuleInstance **instance, ID3DBlob **messages) PURE;
    STDMETHOD(SetInputSignature)(THIS_ const D3D11_PARAMETER_DESC *inputs, UINT count, ID3D11LinkingNode **node) PURE;
    STDMETHOD(SetOutputSignature)(THIS_ const D3D11_PARAMETER_DESC *outputs, UINT count, ID3D11LinkingNode **node) PURE;
    STDMETHOD(CallFunction)(THIS_ const char *name_space, ID3D11Module *module, const char *name,
            ID3D11LinkingNode **node) PURE;
    STDMETHOD(PassValue)(THIS_ ID3D11LinkingNode *from, INT from_index, ID3D11LinkingNode *to, INT to_index) PURE;
    STDMETHOD(PassValueWithSwizzle)(THIS_ ID3D11LinkingNode *from, INT from_index, const char *from_swizzle,
            ID3D11LinkingNode *to, INT to_index, const char *to_swizzle) PURE;
    STDMETHOD(GetLastError)(THIS_ ID3DBlob **messages) PURE;
    STDMETHOD(GenerateHlsl)(THIS_ UINT flags, ID3DBlob **text) PURE;
};

#undef INTERFACE
#undef FERROFX_IUNKNOWN

HRESULT __stdcall D3DReflectLibrary(const void *code, SIZE_T size, REFIID id, void **reflector);
HRESULT __stdcall D3DLoadModule(const void *code, SIZE_T size, ID3D11Module **module);
HRESULT __stdcall D3DCreateLinker(ID3D11Linker **linker);
HRESULT __stdcall D3DCreateFunctionLinkingGraph(UINT flags, ID3D11FunctionLinkingGraph **graph);

#define D3D_COMPRESS_SHADER_KEEP_ALL_PARTS 1u

typedef struct D3D_SHADER_DATA
{
    const void *pBytecode;
    SIZE_T BytecodeLength;
} D3D_SHADER_DATA;

HRESULT __stdcall D3DCompressShaders(UINT count, D3D_SHADER_DATA *shaders, UINT flags, ID3DBlob **set);
HRESULT __stdcall D3DDecompressShaders(const void *set, SIZE_T size, UINT count, UINT start, UINT *indices,
        UINT flags, ID3DBlob **shaders, UINT *total);

HRESULT __stdcall D3DCreateBlob(SIZE_T size, ID3DBlob **blob);
HRESULT __stdcall D3DReadFileToBlob(const uint16_t *name, ID3DBlob **blob);
HRESULT __stdcall D3DWriteBlobToFile(ID3DBlob *blob, const uint16_t *name, BOOL overwrite);

/* The calls in which d3dcompiler_43.dll, of June 2010, differs. */
HRESULT __stdcall D3DCompile_43(const void *text, SIZE_T size, const char *name,
        const D3D_SHADER_MACRO *macros, ID3DInclude *include, const char *entry, const char *profile,
        UINT flags, UINT effect_flags, ID3DBlob **code, ID3DBlob **messages);
HRESULT __stdcall D3DDisassemble_43(const void *code, SIZE_T size, UINT flags, const char *comment,
        ID3DBlob **listing);
HRESULT __stdcall D3DReflect_43(const void *code, SIZE_T size, REFIID id, void **reflector);
HRESULT __stdcall D3DStripShader_43(const void *code, SIZE_T size, UINT flags, ID3DBlob **result);
HRESULT __stdcall D3DGetBlobPart_43(const void *code, SIZE_T size, D3D_BLOB_PART part, UINT flags,
        ID3DBlob **result);
HRESULT __stdcall D3DGetInputSignatureBlob_43(const void *code, SIZE_T size, ID3DBlob **result);
HRESULT __stdcall D3DGetOutputSignatureBlob_43(const void *code, SIZE_T size, ID3DBlob **result);
HRESULT __stdcall D3DGetInputAndOutputSignatureBlob_43(const void *code, SIZE_T size, ID3DBlob **result);
HRESULT __stdcall D3DGetDebugInfo_43(const void *code, SIZE_T size, ID3DBlob **result);

#ifdef __cplusplus
}
#endif

#endif
