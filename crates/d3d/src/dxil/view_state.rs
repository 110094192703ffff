//! Which outputs depend on `SV_ViewID`, and on which inputs.
//!
//! With view instancing, Direct3D 12 follows these tables through the pipeline to learn what must be computed again for
//! each view. Scalars are numbered by their place in the packed signature, at four to a row.

use super::{Element, ShaderKind};

/// One bit for each scalar of a signature.
pub type Scalars = u128;

/// How the outputs of one signature depend on the inputs of another.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dependence {
    /// How many output scalars there are.
    pub outputs: u32,
    pub on_view: Scalars,
    /// For each input scalar, the outputs that it bears on.
    pub by_input: Vec<Scalars>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ViewState {
    /// The outputs on the inputs. A geometry shader has four, and any other shader one.
    pub streams: Vec<Dependence>,
    /// In a hull or mesh shader, the third signature on the inputs. In a domain shader, the outputs on the third signature.
    pub patch: Option<Dependence>,
}

/// Appends a set of `count` scalars as words.
pub(super) fn push_set(words: &mut Vec<u32>, set: Scalars, count: u32) {
    words.extend((0..count.div_ceil(32)).map(|word| (set >> (32 * word)) as u32));
}

impl ViewState {
    /// The array of `!dx.viewIdState`.
    pub(super) fn to_words(&self, kind: ShaderKind, uses_view: bool) -> Vec<u32> {
        let mut words = vec![self.streams.first().map_or(0, |it| it.by_input.len() as u32)];
        let streams = self.streams.iter().map(|stream| (stream, false));
        let patch = self.patch.iter().map(|patch| (patch, kind == ShaderKind::Domain));
        for (table, is_input) in streams.chain(patch) {
            words.push(if is_input { table.by_input.len() as u32 } else { table.outputs });
            let on_view = (uses_view && !is_input).then_some(&table.on_view);
            for &set in on_view.into_iter().chain(&table.by_input) {
                push_set(&mut words, set, table.outputs);
            }
        }
        words
    }

    /// None if the words end early, or count more scalars than a signature has.
    pub(super) fn from_words(
        words: &[u32],
        kind: ShaderKind,
        uses_view: bool,
    ) -> Option<ViewState> {
        let mut words = Words(words.iter());
        let (inputs, mut state) = (words.count()?, ViewState::default());
        for _ in 0..if kind == ShaderKind::Geometry { 4 } else { 1 } {
            let outputs = words.count()?;
            state.streams.push(words.table(inputs, outputs, uses_view)?);
        }
        if matches!(kind, ShaderKind::Hull | ShaderKind::Mesh | ShaderKind::Domain) {
            let third = words.count()?;
            state.patch = Some(match kind {
                ShaderKind::Domain => words.table(third, state.streams[0].outputs, false)?,
                _ => words.table(inputs, third, uses_view)?,
            });
        }
        Some(state)
    }
}

struct Words<'a>(std::slice::Iter<'a, u32>);

impl Words<'_> {
    fn count(&mut self) -> Option<u32> {
        self.0.next().copied().filter(|&count| count <= Element::MAX_ROWS * 4)
    }

    fn set(&mut self, count: u32) -> Option<Scalars> {
        (0..count.div_ceil(32))
            .try_fold(0, |set, word| Some(set | Scalars::from(*self.0.next()?) << (32 * word)))
    }

    fn table(&mut self, inputs: u32, outputs: u32, has_view: bool) -> Option<Dependence> {
        let on_view = if has_view { self.set(outputs)? } else { 0 };
        let by_input = (0..inputs).map(|_| self.set(outputs)).collect::<Option<_>>()?;
        Some(Dependence { outputs, on_view, by_input })
    }
}
