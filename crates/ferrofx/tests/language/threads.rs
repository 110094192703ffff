//! Barriers and races in compute shaders. `tests/threads.tsv` has bodies for `main`, each with FXC's verdict.

use crate::{compile, folder};

const SHADER: &str = "// cs_5_0
RWStructuredBuffer<uint> U, V; RWStructuredBuffer<uint2> W; RWByteAddressBuffer B; RWBuffer<uint> Y;
RWTexture2D<uint> T; RWTexture2D<float4> F; AppendStructuredBuffer<uint> A;
StructuredBuffer<uint> R; Texture2D<uint> X;
uint n, m; uint4 cb[8];
groupshared uint s, t[64];
#define S GroupMemoryBarrierWithGroupSync()
[numthreads(64, 1, 1)]
void main(uint3 d : SV_DispatchThreadID, uint3 g : SV_GroupID, uint3 l : SV_GroupThreadID, uint i : SV_GroupIndex)";

#[test]
fn barriers_and_races_get_fxcs_verdict() {
    let table = std::fs::read_to_string(folder("threads.tsv")).unwrap();
    let rows = table.lines().filter(|line| !line.starts_with('#'));
    let wrong = Vec::from_iter(rows.filter_map(|row| {
        let (expected, body) = row.split_once('\t').unwrap();
        let verdict = match compile(&format!("{SHADER} {{ {body} }}")) {
            Ok(_) => "ok".into(),
            Err(error) => format!("X{}", error.messages.last().unwrap().code.unwrap_or(0)),
        };
        (verdict != expected).then(|| format!("{verdict}, not {row}"))
    }));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
