//! The exports that do nothing. They exist so that programs which import them still load.

use crate::com::{E_NOTIMPL, HResult};

/// Each has the right number of arguments, since on 32-bit Windows the callee pops them.
macro_rules! not_implemented {
    ($($name:ident($($argument:ident),*);)*) => {
        exports! { $(fn $name($($argument: usize),*) -> HResult { E_NOTIMPL })* }
    };
}

not_implemented! {
    D3DCompressShaders(_count, _shaders, _flags, _result);
    D3DCreateFunctionLinkingGraph(_flags, _result);
    D3DCreateLinker(_result);
    D3DDecompressShaders(_data, _size, _count, _start, _indices, _flags, _results, _total);
    D3DDisassemble10Effect(_effect, _flags, _result);
    D3DDisassemble11Trace(_data, _size, _trace, _start, _steps, _flags, _result);
    D3DDisassembleRegion(_data, _size, _flags, _comment, _start, _count, _end, _result);
    D3DGetTraceInstructionOffsets(_data, _size, _flags, _start, _count, _offsets, _total);
    D3DLoadModule(_data, _size, _result);
    D3DReflectLibrary(_data, _size, _interface, _result);
    D3DReturnFailure1(_first, _second, _third);
    DebugSetMute();
}
