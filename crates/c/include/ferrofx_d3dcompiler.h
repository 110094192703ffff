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
#define D3D_DISASM_ENABLE_INSTRUCTION_OFFSET 0x20u
#define D3D_DISASM_INSTRUCTION_ONLY 0x40u
#define D3D_DISASM_PRINT_HEX_LITERALS 0x80u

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

HRESULT __stdcall D3DCreateBlob(SIZE_T size, ID3DBlob **blob);
HRESULT __stdcall D3DReadFileToBlob(const uint16_t *name, ID3DBlob **blob);
HRESULT __stdcall D3DWriteBlobToFile(ID3DBlob *blob, const uint16_t *name, BOOL overwrite);

#ifdef __cplusplus
}
#endif

#endif
