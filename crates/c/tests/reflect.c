/* Prints every field that reflection and D3DGetBlobPart give for each file named.
 * Linked to Microsoft's DLL and to ours, it must print the same. */
#include "d3d.h"

#include <stddef.h>
#include <stdio.h>
#include <string.h>

static const char *text(const char *string) { return string ? string : "(null)"; }

/* The 32-bit fields of a structure, from `first` to `last`. */
#define FIELDS(desc, first, last) print_words(&(desc).first, (const char *)(&(desc).last + 1) - (const char *)&(desc).first)

static void print_words(const void *first, size_t bytes)
{
    for (size_t at = 0; at + 4 <= bytes; at += 4)
    {
        unsigned word;
        memcpy(&word, (const char *)first + at, 4);
        printf(" %x", word);
    }
}

static void print_type(const char *role, R(Type) *type, R(Type) *outer, int depth)
{
    DESC(SHADER_TYPE) desc;
    printf("%*s%s", depth, "", role);
    if (!type || CALL(type, GetDesc, &desc) < 0)
    {
        puts(type ? " invalid" : " null");
        return;
    }
    printf(" %s", text(desc.Name));
    FIELDS(desc, Class, Offset);
    printf(" | %x %x %x\n", (unsigned)CALL(outer, IsEqual, type), (unsigned)CALL(outer, IsOfType, type),
            (unsigned)CALL(outer, ImplementsInterface, type));
    for (UINT i = 0; i < desc.Members; ++i)
    {
        const char *name = CALL(type, GetMemberTypeName, i);
        print_type(name, CALL(type, GetMemberTypeByName, name), CALL(type, GetMemberTypeByIndex, 0), depth + 1);
    }
    print_type("sub", CALL(type, GetSubType), type, depth + 1);
    print_type("base", CALL(type, GetBaseClass), type, depth + 1);
    for (UINT i = 0; i <= CALL(type, GetNumInterfaces); ++i)
        print_type("interface", CALL(type, GetInterfaceByIndex, i), type, depth + 1);
}

static void print_buffer(R() *shader, R(ConstantBuffer) *buffer)
{
    DESC(SHADER_BUFFER) desc;
    CALL(buffer, GetDesc, &desc);
    printf("buffer %s %d", desc.Name, CALL(shader, GetConstantBufferByName, desc.Name) == buffer);
    FIELDS(desc, Type, uFlags);
    puts("");
    for (UINT i = 0; i < desc.Variables; ++i)
    {
        R(Variable) *variable = CALL(buffer, GetVariableByIndex, i);
        DESC(SHADER_VARIABLE) about;
        CALL(variable, GetDesc, &about);
        printf("variable %s %d %d slots %x %x", about.Name, CALL(shader, GetVariableByName, about.Name) == variable,
                CALL(variable, GetBuffer) == buffer, CALL(variable, GetInterfaceSlot, 0), CALL(variable, GetInterfaceSlot, 1));
        FIELDS(about, StartOffset, uFlags);
        FIELDS(about, StartTexture, SamplerSize);
        print_words(about.DefaultValue, about.DefaultValue ? about.Size : 0);
        puts("");
        print_type("type", CALL(variable, GetType), CALL(CALL(buffer, GetVariableByIndex, 0), GetType), 1);
    }
}

static void print_parameter(const char *role, const DESC(SIGNATURE_PARAMETER) *desc)
{
    printf("%s %s %x %x %x %x", role, desc->SemanticName, desc->Mask, desc->ReadWriteMask, desc->Stream, desc->MinPrecision);
    FIELDS(*desc, SemanticIndex, ComponentType);
    puts("");
}

static void print_shader(R() *shader)
{
    DESC(SHADER) desc;
    DESC(SHADER_INPUT_BIND) binding;
    DESC(SIGNATURE_PARAMETER) parameter;
    D3D_FEATURE_LEVEL level;
    UINT size[3];

    CALL(shader, GetDesc, &desc);
    printf("shader %x %s", desc.Version, text(desc.Creator));
    FIELDS(desc, Flags, cTextureStoreInstructions);
    printf("\ncounts %u %u %u %u\n", CALL(shader, GetMovInstructionCount), CALL(shader, GetMovcInstructionCount),
            CALL(shader, GetConversionInstructionCount), CALL(shader, GetBitwiseInstructionCount));
    CALL(shader, GetMinFeatureLevel, &level);
    printf("needs %x %x %d %d %u", level, (unsigned)CALL(shader, GetRequiresFlags), CALL(shader, GetGSInputPrimitive),
            CALL(shader, IsSampleFrequencyShader), CALL(shader, GetNumInterfaceSlots));
    printf(" %u", CALL(shader, GetThreadGroupSize, size, size + 1, size + 2));
    print_words(size, sizeof(size));
    puts("");
    for (UINT i = 0; CALL(shader, GetInputParameterDesc, i, &parameter) >= 0; ++i)
        print_parameter("input", &parameter);
    for (UINT i = 0; CALL(shader, GetOutputParameterDesc, i, &parameter) >= 0; ++i)
        print_parameter("output", &parameter);
    for (UINT i = 0; CALL(shader, GetPatchConstantParameterDesc, i, &parameter) >= 0; ++i)
        print_parameter("patch", &parameter);
    for (UINT i = 0; CALL(shader, GetResourceBindingDesc, i, &binding) >= 0; ++i)
    {
        printf("binding %s", binding.Name);
        FIELDS(binding, Type, NumSamples);
#ifndef DIRECT3D_11
        FIELDS(binding, Space, uID);
#endif
        CALL(shader, GetResourceBindingDescByName, binding.Name, &binding);
        printf(" %u\n", binding.BindPoint);
    }
    for (UINT i = 0; i < desc.ConstantBuffers; ++i)
        print_buffer(shader, CALL(shader, GetConstantBufferByIndex, i));
}

static void print_blob(const char *what, int which, HRESULT result, ID3DBlob *const *blob)
{
    unsigned hash = 0;
    printf("%s %d %x", what, which, (unsigned)result);
    if (result >= 0)
    {
        for (size_t i = 0; i < SIZE(*blob); ++i)
            hash = hash * 31 + ((unsigned char *)DATA(*blob))[i];
        printf(" %u %x", (unsigned)SIZE(*blob), hash);
        CALL(*blob, Release);
    }
    puts("");
}

int main(int argc, char **argv)
{
    static char code[1 << 24];
    for (int i = 1; i < argc; ++i)
    {
        const char *path = argv[i];
        FILE *file = fopen(path, "rb");
        if (!file)
            return perror(path), 1;
        size_t size = fread(code, 1, sizeof(code), file);
        fclose(file);

        R() *shader;
        ID3DBlob *blob;
        HRESULT result = D3DReflect(code, size, &IID_REFLECTION, (void **)&shader);
        printf("file %s %x\n", path, (unsigned)result);
        if (result >= 0)
        {
            print_shader(shader);
            CALL(shader, Release);
        }
        for (int part = 0; part <= 13; ++part)
            print_blob("part", part, D3DGetBlobPart(code, size, (D3D_BLOB_PART)part, 0, &blob), &blob);
        for (int flag = 1; flag <= 16; flag *= 2)
            print_blob("strip", flag, D3DStripShader(code, size, flag, &blob), &blob);
        print_blob("set", 10, D3DSetBlobPart(code, size, (D3D_BLOB_PART)10, 0, "abcde", 5, &blob), &blob);
    }
    return 0;
}
