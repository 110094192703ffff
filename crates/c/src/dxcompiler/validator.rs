//! `IDxcValidator` and `IDxcValidator2`.
//!
//! ferrofx does not have DXIL's validation rules, so this signs nothing. It passes a container that its compiler or
//! a validator has signed already, and says what it has checked.

use ferrofx::container::{self, Tag};
use ferrofx::dxc::whole_container;
use ferrofx::{Error, root_signature};

use super::blob::Borrowed;
use super::container::{CONTAINER_INVALID, INCORRECT_ROOT_SIGNATURE};
use super::foreign::{Interface, Out, Reference};
use super::result::{Kind, Results};
use super::text::Buffer;
use super::version;
use crate::com::*;
use crate::raw;

const VALIDATOR_1: Guid = Guid::new(0xa6e82bd2_1fd7_4826_9811_2857e797f49a);
const VALIDATOR_2: Guid = Guid::new(0x458e1fd1_b1b2_4750_a6e1_9c10f03bed92);

/// `DxcValidatorFlags_`.
const IN_PLACE_EDIT: u32 = 1;
const ROOT_SIGNATURE_ONLY: u32 = 2;
const MODULE_ONLY: u32 = 4;

const DISCLAIMER: &str = "note: ferrofx has checked the container, its digest and any root signature, and that the \
                          code can be read. It does not have DXIL's validation rules.\n";

struct Validator;

type This = Object<Validator>;

static METHODS: Methods<5> = interface![Validator: validate, validate_with_debug];
static VERSION_METHODS: Methods<6> =
    interface![TearOff<Validator>: version::number, version::validator_flags, version::commit];

impl Class for Validator {
    fn implements(&self, interface: Guid) -> bool {
        interface == VALIDATOR_1 || interface == VALIDATOR_2
    }

    fn tear_off(&self, interface: Guid) -> Option<&'static [*const ()]> {
        matches!(interface, version::INFO_1 | version::INFO_2).then_some(&VERSION_METHODS.0)
    }
}

pub fn create() -> Reference {
    Reference::new(&METHODS, Validator)
}

fn check_root_signature(container: &[u8], has_code: bool) -> Result<(), Error> {
    root_signature::write(&root_signature::read(container)?)?;
    if has_code { container::verify_root_signature(container, container) } else { Ok(()) }
}

/// Gives what a caller should know about a success.
fn check(bytes: &[u8], flags: u32) -> Result<&'static str, (HResult, Error)> {
    let missing = |what| (E_NOTIMPL, Error::not_implemented(what));
    if flags & MODULE_ONLY != 0 {
        return Err(missing("IDxcValidator on a module without a container"));
    }
    let invalid = |error| (CONTAINER_INVALID, error);
    let chunks = container::chunks_ignoring_checksum(bytes).map_err(invalid)?;
    let has = |tag| chunks.iter().any(|chunk| chunk.tag == tag);
    if has(Tag::RTS0) || flags & ROOT_SIGNATURE_ONLY != 0 {
        let checked =
            whole_container(bytes).and_then(|it| check_root_signature(&it, has(Tag::DXIL)));
        checked.map_err(|error| (INCORRECT_ROOT_SIGNATURE, error))?;
    }
    if flags & ROOT_SIGNATURE_ONLY != 0 {
        return Ok("");
    }
    if !has(Tag::DXIL) {
        return Err(invalid(raw::refusal("the container has no DXIL")));
    }
    if !container::is_signed(bytes) {
        return Err(missing(
            "DXIL's validation rules in IDxcValidator, which this unsigned or changed container needs",
        ));
    }
    ferrofx::disassemble(bytes, &Default::default()).map_err(invalid)?;
    Ok(DISCLAIMER)
}

native_abi! {
    fn validate(_this: &This, shader: Option<Interface>, flags: u32, out: Out) -> HResult {
        let make = || {
            let is_known = flags & !(IN_PLACE_EDIT | ROOT_SIGNATURE_ONLY | MODULE_ONLY) == 0;
            let shader = shader.filter(|_| is_known).ok_or(E_INVALIDARG)?;
            // SAFETY: the caller promises a blob.
            let bytes = unsafe { Borrowed::of(shader) };
            let checked = raw::guarded(|| Ok(check(bytes.as_ref(), flags)));
            let results = match checked.unwrap_or_else(|error| Err((E_FAIL, error))) {
                Ok(note) => Results::new(S_OK, note).with_primary(Kind::OBJECT, shader.keep()),
                Err((status, error)) => Results::failure(status, error),
            };
            Ok(results.into_object())
        };
        // SAFETY: `out` is null or the caller's place for a result.
        unsafe { out.give(make) }
    }

    /// The debug module would only give the messages their places.
    fn validate_with_debug(
        this: &This, shader: Option<Interface>, flags: u32, _debug: Option<&Buffer>, out: Out,
    ) -> HResult {
        // SAFETY: every pointer is passed on as the caller gave it, in the same role.
        unsafe { validate(this, shader, flags, out) }
    }
}
