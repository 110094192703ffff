//! `IDxcResult`, which extends `IDxcOperationResult`.

use ferrofx::Error;
use ferrofx::dxc::{Arguments, Outcome, Task};

use super::blob;
use super::foreign::{Out, Reference, answer};
use crate::com::*;

const OPERATION_RESULT: Guid = Guid::new(0xcedb484a_d4e9_445a_b991_ca21ca157dc2);
const RESULT: Guid = Guid::new(0x58346cda_dde7_4497_9461_6f87af5e0659);

/// `DXC_OUT_KIND`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Kind(u32);

impl Kind {
    const NONE: Kind = Kind(0);
    pub const OBJECT: Kind = Kind(1);
    const ERRORS: Kind = Kind(2);
    pub const PDB: Kind = Kind(3);
    const SHADER_HASH: Kind = Kind(4);
    pub const DISASSEMBLY: Kind = Kind(5);
    const HLSL: Kind = Kind(6);
    const TEXT: Kind = Kind(7);
    const REFLECTION: Kind = Kind(8);
    const ROOT_SIGNATURE: Kind = Kind(9);
    const REMARKS: Kind = Kind(11);
}

pub struct Output {
    kind: Kind,
    pub blob: Reference,
    pub name: Option<String>,
}

pub struct Results {
    status: HResult,
    primary: Kind,
    outputs: Vec<Output>,
}

type This = Object<Results>;

impl Class for Results {
    fn implements(&self, interface: Guid) -> bool {
        interface == OPERATION_RESULT || interface == RESULT
    }
}

static METHODS: Methods<11> = interface![
    Results: status, primary_blob, messages, has_output, output, output_count, kind_by_index, primary_kind
];

impl Results {
    pub fn new(status: HResult, messages: &str) -> Results {
        let outputs = vec![Output { kind: Kind::ERRORS, blob: blob::utf8(messages), name: None }];
        Results { status, primary: Kind::NONE, outputs }
    }

    pub fn failure(status: HResult, error: Error) -> Results {
        Results::new(status, &Outcome::failure(error, &Arguments::default()).messages)
    }

    pub fn with_primary(mut self, kind: Kind, blob: Reference) -> Results {
        self.outputs.push(Output { kind, blob, name: None });
        Results { primary: kind, ..self }
    }

    pub fn of(mut outcome: Outcome, arguments: &Arguments) -> Results {
        let status = if outcome.products.is_some() { S_OK } else { E_FAIL };
        let (paths, products) = (&arguments.paths, outcome.products.take().unwrap_or_default());
        let text = |bytes: Vec<u8>| match arguments.wants_wide_text {
            true => blob::wide(&String::from_utf8_lossy(&bytes)),
            false => blob::utf8(bytes),
        };
        let primary = match arguments.task {
            Task::Preprocess => Kind::HLSL,
            Task::ListDependencies => Kind::TEXT,
            _ if arguments.writes_dependencies => Kind::TEXT,
            _ => Kind::OBJECT,
        };
        // As in DXC, the primary output is there even after a failure, though empty.
        let or_empty = |bytes: Option<Vec<u8>>, kind| bytes.or((primary == kind).then(Vec::new));
        let preprocessed = products.preprocessed.filter(|_| primary == Kind::HLSL);
        let rule = (primary == Kind::TEXT).then(|| dependency_rule(&outcome, arguments));
        let remarks =
            if arguments.shows_includes { outcome.include_report() } else { String::new() };
        let outputs = [
            (
                Kind::OBJECT,
                or_empty(products.object, Kind::OBJECT).map(blob::binary),
                &paths.object,
            ),
            (Kind::ERRORS, Some(text(outcome.messages.into())), &paths.messages),
            (Kind::PDB, products.pdb.map(blob::binary), &products.pdb_name),
            (Kind::SHADER_HASH, products.hash.map(blob::binary), &paths.hash),
            (Kind::HLSL, or_empty(preprocessed, Kind::HLSL).map(text), &paths.preprocessed),
            (Kind::TEXT, rule.map(|rule| text(rule.into())), &paths.dependencies),
            (Kind::REFLECTION, products.reflection.map(blob::binary), &paths.reflection),
            (
                Kind::ROOT_SIGNATURE,
                products.root_signature.map(blob::binary),
                &paths.root_signature,
            ),
            (Kind::REMARKS, Some(text(remarks.into())), &None),
        ];
        let present = |(kind, blob, name): (_, Option<_>, &Option<String>)| {
            Some(Output { kind, blob: blob?, name: name.clone() })
        };
        Results { status, primary, outputs: outputs.into_iter().filter_map(present).collect() }
    }

    pub fn find(&self, kind: Kind) -> Option<&Output> {
        self.outputs.iter().find(|output| output.kind == kind)
    }

    pub fn into_object(mut self) -> Reference {
        self.outputs.sort_by_key(|output| output.kind);
        Reference::new(&METHODS, self)
    }

    unsafe fn give_blob(&self, kind: Kind, out: Out) -> HResult {
        // SAFETY: `out` is null or the caller's place for a blob.
        unsafe { out.set(self.find(kind).map(|output| output.blob.keep())) };
        if out.is_null() { E_INVALIDARG } else { S_OK }
    }
}

/// Callers split this at its line ends, so the names are as they are, as in DXC.
fn dependency_rule(outcome: &Outcome, arguments: &Arguments) -> String {
    let target = arguments.paths.object.as_deref().unwrap_or(arguments.source_name());
    let mut rule = format!("{target}: {}", arguments.source_name());
    for name in &outcome.includes {
        rule += " \\\n ";
        rule += name.strip_prefix("./").or(name.strip_prefix(".\\")).unwrap_or(name);
    }
    rule + "\n"
}

native_abi! {
    fn status(this: &This, place: *mut HResult) -> HResult {
        // SAFETY: `place` is null or points to an `HRESULT`.
        unsafe { answer(place, Ok(this.state.status)) }
    }

    fn primary_blob(this: &This, out: Out) -> HResult {
        // SAFETY: `out` is null or the caller's place for a blob.
        unsafe { this.state.give_blob(this.state.primary, out) }
    }

    fn messages(this: &This, out: Out) -> HResult {
        // SAFETY: `out` is null or the caller's place for a blob.
        unsafe { this.state.give_blob(Kind::ERRORS, out) }
    }

    fn has_output(this: &This, kind: Kind) -> i32 {
        this.state.find(kind).is_some().into()
    }

    fn output(this: &This, kind: Kind, interface: Option<&Guid>, out: Out, name: Out) -> HResult {
        let found = this.state.find(kind);
        // SAFETY: each is null or the caller's place for a blob.
        unsafe {
            name.set(found.and_then(|output| output.name.as_deref()).map(blob::wide));
            out.give(|| found.ok_or(E_INVALIDARG)?.blob.query(interface))
        }
    }

    fn output_count(this: &This) -> u32 {
        this.state.outputs.len() as u32
    }

    fn kind_by_index(this: &This, index: u32) -> Kind {
        this.state.outputs.get(index as usize).map_or(Kind::NONE, |output| output.kind)
    }

    fn primary_kind(this: &This) -> Kind {
        this.state.primary
    }
}
