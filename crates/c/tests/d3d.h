/* The real headers: mingw's on Windows, and elsewhere DirectX-Headers under ours. R() names a
 * reflection type of Direct3D 12, or with -DDIRECT3D_11 of Direct3D 11. */
#define COBJMACROS
#define INITGUID

#ifdef _WIN32
#include <windows.h>
#include <d3dcompiler.h>
#include <d3d12shader.h>
HRESULT WINAPI D3DAssemble(const void *, SIZE_T, const char *, const D3D_SHADER_MACRO *, ID3DInclude *,
        UINT, ID3DBlob **, ID3DBlob **);
HRESULT WINAPI D3DSetBlobPart(const void *, SIZE_T, D3D_BLOB_PART, UINT, const void *, SIZE_T, ID3DBlob **);
HRESULT WINAPI D3DDisassembleRegion(const void *, SIZE_T, UINT, const char *, SIZE_T, SIZE_T, SIZE_T *, ID3DBlob **);
HRESULT WINAPI D3DGetTraceInstructionOffsets(const void *, SIZE_T, UINT, SIZE_T, SIZE_T, SIZE_T *, SIZE_T *);
#else
#include <ferrofx_d3dcompiler.h>
#endif

#ifdef DIRECT3D_11
#define R(name) ID3D11ShaderReflection##name
#define DESC(name) D3D11_##name##_DESC
#define IID_REFLECTION IID_ID3D11ShaderReflection
#else
#define R(name) ID3D12ShaderReflection##name
#define DESC(name) D3D12_##name##_DESC
#define IID_REFLECTION IID_ID3D12ShaderReflection
#endif

#define TEXT_OF(source) source, sizeof(source) - 1
#define INVALID_CALL ((HRESULT)0x8876086c)

#define CALL(object, method, ...) ((object)->lpVtbl->method(object, ##__VA_ARGS__))
#define DATA(blob) CALL(blob, GetBufferPointer)
#define SIZE(blob) CALL(blob, GetBufferSize)
#define BYTES(blob) DATA(blob), SIZE(blob)
