//! The exports that do nothing. They exist so that programs which import them still load.

use crate::com::{E_NOTIMPL, HResult};

/// Each has the right number of arguments, since on 32-bit Windows the callee pops them.
macro_rules! not_implemented {
    ($($name:ident($($argument:ident),*);)*) => {
        exports! { $(fn $name($($argument: usize),*) -> HResult { E_NOTIMPL })* }
    };
}

not_implemented! {
    D3DDisassemble10Effect(_effect, _flags, _result);
    D3DDisassemble11Trace(_data, _size, _trace, _start, _steps, _flags, _result);
    D3DReturnFailure1(_first, _second, _third);
    DebugSetMute();
}
