//! The words that only effects have: states, their values, and the profile of a `compile`.

use ferrofx_base::{Features, Stage, Target};
use ferrofx_states::{D3D9, D3D10, Home, State};

use crate::index::view::{Bracket, View};

/// From Direct3D 10 on, a pass has these in place of assignments.
const PASS_CALLS: [&str; 9] = [
    "SetVertexShader",
    "SetHullShader",
    "SetDomainShader",
    "SetGeometryShader",
    "SetPixelShader",
    "SetComputeShader",
    "SetBlendState",
    "SetDepthStencilState",
    "SetRasterizerState",
];

pub enum Words {
    /// Nothing else can stand there.
    Only(Vec<String>),
    /// An expression can, too.
    Also(Vec<String>),
}

/// What an effect can have at a byte, if that is one of its special places.
pub fn words_at(view: View<'_>, byte: usize) -> Option<Words> {
    let mut before = view.before(byte).map(|it| view.word(it));
    let (last, second) = (before.next()?, before.next());
    if last == "compile" || (second, last) == (Some("CompileShader"), "(") {
        let is_shader =
            |stage| !matches!(stage, Stage::Effect | Stage::RootSignature | Stage::Library);
        let profiles = Target::all().iter().map(|it| it.profile);
        let profiles = profiles.filter(|it| is_shader(it.stage) && !it.has(Features::DXIL));
        return Some(Words::Only(profiles.map(|it| it.to_string()).collect()));
    }
    let (table, home) = block_around(view, byte)?;
    let mut states =
        table.iter().filter(|it| it.home == home || home == Home::Pass && it.home == Home::Sampler);
    match last {
        "{" | ";" if home == Home::Pass && std::ptr::eq(table, D3D10) => {
            Some(Words::Only(PASS_CALLS.map(String::from).into()))
        }
        "{" | ";" => Some(Words::Only(states.map(|it| it.name.into()).collect())),
        "=" => {
            let assigned = view
                .outwards(byte)
                .map(|it| view.word(it.0))
                .find(|it| !matches!(*it, "=" | "["))?;
            let state = states.find(|it| it.name.eq_ignore_ascii_case(assigned))?;
            Some(Words::Also(state.values.iter().map(|it| it.0.into()).collect()))
        }
        _ => None,
    }
}

fn block_around(view: View<'_>, byte: usize) -> Option<(&'static [State], Home)> {
    let (open, _) = view
        .outwards(byte)
        .find(|it| it.1 == Bracket::Open)
        .filter(|it| view.tokens.is(it.0, b'{'))?;
    let head = view.outwards(view.start(open)).take_while(|it| it.1 != Bracket::Open);
    let words =
        Vec::from_iter(head.map(|it| view.word(it.0)).take_while(|it| !matches!(*it, ";" | "{")));
    // Parentheses are a function's, unless they are those of a register.
    if words.contains(&"(") && !words.contains(&"register") {
        return None;
    }
    words.iter().find_map(|word| match *word {
        "pass" => Some((ferrofx_states::table(view.index.source.language.profile), Home::Pass)),
        "sampler_state" => Some((D3D9, Home::Sampler)),
        "SamplerState" | "SamplerComparisonState" => Some((D3D10, Home::Sampler)),
        "BlendState" => Some((D3D10, Home::Blend)),
        "DepthStencilState" => Some((D3D10, Home::DepthStencil)),
        "RasterizerState" => Some((D3D10, Home::Rasterizer)),
        _ => None,
    })
}
