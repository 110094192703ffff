//! Runs the steps beside their graph, with the same answers to the branches.

use super::*;

/// Each block as its successors. A `w` before them makes it convergent, and an `s` a switch.
fn parse(text: &str) -> Graph {
    let mut graph = Graph::default();
    for block in text.split(';') {
        let successors = Vec::from_iter(block.split(' ').filter_map(|it| it.parse().ok()));
        let contents = Contents {
            is_empty: block.contains('e'),
            is_convergent: block.contains('w'),
            ends_in_switch: block.contains('s') || successors.len() > 2,
        };
        graph.push(contents, successors.into_iter().map(Block));
    }
    graph
}

fn structured(graph: &Graph) -> Structure {
    structure(graph).unwrap_or_else(|_| panic!("the graph is reducible"))
}

fn outline(text: &str) -> String {
    let words = structured(&parse(text)).steps.into_iter().filter_map(|step| {
        Some(match step {
            Step::Code(block) => block.0.to_string(),
            Step::Edge { .. } | Step::Return(_) => return None,
            Step::If { .. } => "if(".into(),
            Step::Guard(_) => "guard(".into(),
            Step::Switch(_) => "switch(".into(),
            Step::Loop(_) => "loop(".into(),
            Step::Else | Step::Case { .. } => "|".into(),
            Step::EndIf | Step::EndSwitch | Step::EndLoop => ")".into(),
            Step::Break => "break".into(),
            Step::BreakUnless(_) => "break?".into(),
            Step::Continue => "continue".into(),
        })
    });
    Vec::from_iter(words).join(" ")
}

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}

const LONGEST_PATH: usize = 300;

fn path_in_graph(graph: &Graph, mut random: Random) -> Vec<Block> {
    let next = |&block: &Block| {
        let successors = graph.successors(block);
        successors.get(random.below(successors.len().max(1))).copied()
    };
    std::iter::successors(Some(ENTRY), next).take(LONGEST_PATH).collect()
}

fn path_in_steps(graph: &Graph, structure: &Structure, mut random: Random) -> Vec<Block> {
    let steps = &structure.steps;
    // For each step, the one that opens its innermost loop; for an opener, the next marker of its construct.
    let (mut next, mut loops, mut open) = (vec![0; steps.len()], Vec::new(), Vec::new());
    for (at, step) in steps.iter().enumerate() {
        use Step::*;
        let breakable = open.iter().rfind(|&&it| matches!(steps[it], Loop(_) | Case { .. }));
        loops.push(breakable.copied().filter(|&it| matches!(steps[it], Loop(_))));
        if matches!(step, Else | Case { .. } | EndIf | EndSwitch | EndLoop) {
            next[open.pop().unwrap()] = at;
        }
        if matches!(step, If { .. } | Else | Guard(_) | Switch(_) | Case { .. } | Loop(_)) {
            open.push(at);
        }
    }
    let (mut path, mut at, mut going, mut taken) = (Vec::new(), 0, None, 0);
    while at < steps.len() && path.len() < LONGEST_PATH {
        at = 1 + match steps[at] {
            Step::Code(block) => {
                path.push(block);
                (going, taken) = (None, random.below(graph.successors(block).len().max(1)));
                at
            }
            Step::Edge { to, .. } => {
                going = Some(to).filter(|_| structure.places[to].unwrap().is_tested);
                at
            }
            Step::If { arm, .. } if arm != taken => next[at],
            Step::Guard(block) if going != Some(block) => next[at],
            Step::Switch(_) => (0..=taken).fold(at, |at, _| next[at]),
            Step::Else => next[at],
            Step::Case { .. } => next[at] - 1,
            Step::BreakUnless(header) if going == Some(header) => at,
            Step::Break | Step::BreakUnless(_) => next[loops[at].unwrap()],
            Step::Continue | Step::EndLoop => loops[at].unwrap(),
            _ => at,
        };
    }
    path
}

fn check(graph: &Graph, structure: &Structure) {
    for seed in 0..8 {
        let expected = path_in_graph(graph, Random(seed));
        assert_eq!(path_in_steps(graph, structure, Random(seed)), expected);
    }
    let written = structure.steps.iter().filter(|step| matches!(step, Step::Code(_)));
    assert_eq!(written.count(), structure.places.iter().flatten().count());
    let edges: usize = structure.places.ids().map(|it| graph.successors(it).len()).sum();
    assert!(structure.steps.len() <= 8 * graph.len() + 3 * edges);
}

#[test]
fn random_graphs_take_the_same_paths() {
    let (mut random, mut reducible) = (Random(1), 0);
    for _ in 0..3000 {
        let (mut graph, count) = (Graph::default(), 2 + random.below(14));
        for block in 0..count {
            let mut successors =
                Vec::from_iter((0..[0, 1, 1, 2, 2, 2, 2, 4][random.below(8)]).map(|_| {
                    match random.below(5) {
                        0 => Block(random.below(count) as u32),
                        _ => Block((block + 1 + random.below(3)).min(count - 1) as u32),
                    }
                }));
            successors.sort();
            successors.dedup();
            let contents = Contents {
                is_empty: random.below(4) == 0,
                is_convergent: random.below(6) == 0,
                ends_in_switch: successors.len() > 2 || random.below(6) == 0,
            };
            graph.push(contents, successors);
        }
        if let Ok(structure) = structure(&graph) {
            check(&graph, &structure);
            reducible += 1;
        }
    }
    assert!(reducible > 2000);
}

#[test]
fn threads_meet_as_early_as_they_can() {
    assert_eq!(outline("1 2; 3; 3; w"), "0 if( 1 | 2 ) 3");
    assert_eq!(outline("2 1; 2 3; w 3; w"), "0 if( | 1 if( | ) ) guard( 2 ) 3");
    // A case that falls through is not copied.
    assert_eq!(outline("1 2 3; 2; w 3;"), "0 switch( | 1 | | ) guard( 2 ) 3");
}

#[test]
fn convergent_code_after_a_loop_is_outside_it() {
    assert_eq!(outline("1; 1 2; w"), "0 loop( 1 if( break ) continue ) 2");
    // `do { if (a) break; if (b) return; } while (true); wave();`
    assert_eq!(
        outline("1; 3 2; 1 4; w 4;"),
        "0 loop( 1 if( break ) 2 if( break ) continue ) guard( 3 ) 4"
    );
}

#[test]
fn code_before_a_break_or_return_stays_in_its_loop() {
    assert_eq!(
        outline("1; 2 3; 5; 1 4; e 5; w"),
        "0 loop( 1 if( 2 break ) 3 if( 4 break ) continue ) 5"
    );
    // `for (...) { if (a) { wave(); return; } } wave();`
    assert_eq!(
        outline("1; 2 3; w 5; 1 4; w 5;"),
        "0 loop( 1 if( 2 break ) 3 if( break ) continue ) guard( 4 ) 5"
    );
}

#[test]
fn many_exits_neither_nest_nor_multiply() {
    const EXITS: u32 = 2000;
    for (latch, exit) in [("1", ""), ("1", "w"), ("", "")] {
        let tests = (1..=EXITS).map(|at| format!("{} {};", at + 1, EXITS + 1 + at));
        let exits = (0..EXITS).map(|_| format!("{exit} {};", 2 * EXITS + 2));
        let text = format!("1; {} {latch}; {}", String::from_iter(tests), String::from_iter(exits));
        let graph = parse(&text);
        let structure = structured(&graph);
        check(&graph, &structure);
        let depth = |scope| {
            let outer = |&it: &ScopeId| (it.0 != 0).then(|| structure.scopes[it].parent);
            std::iter::successors(Some(scope), outer).count()
        };
        assert!(structure.scopes.ids().all(|scope| depth(scope) <= DEEPEST_SCOPE + 3));
    }
}

#[test]
fn a_cycle_with_two_entries_is_refused() {
    assert!(matches!(structure(&parse("1 2; 2; 1")), Err(Refusal::Irreducible)));
}
