//! `cargo xtask bench`: the time of each phase, the ratio to another library, and how time grows with size.

use std::cell::Cell;
use std::error::Error;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use clap::Parser;
use ferrofx::unstable::Step;
use ferrofx::{Options, Stage};
use ferrofx_lab::excess::EXCESSES;
use ferrofx_lab::jobs::{self, Job};
use ferrofx_lab::peer::Peer;
use ferrofx_lab::{on_small_stack, scaling, stages};

/// Times the compiler. Each figure is the fastest of its runs, in microseconds.
#[derive(Parser)]
struct Arguments {
    /// A job list; by default, the project's examples
    list: Option<PathBuf>,
    #[arg(long, default_value_t = 20)]
    repeat: u32,
    /// A library with a D3DCompile to compare with
    #[arg(long)]
    peer: Option<PathBuf>,
    /// Time generated shaders of 4,000 and 40,000 parts instead
    #[arg(long)]
    scaling: bool,
    /// Time the refusals of shaders that are past a limit instead
    #[arg(long)]
    limits: bool,
    #[arg(long, hide = true, num_args = 2)]
    alone: Vec<usize>,
    /// Only compile each job, `repeat` times, for a profiler to watch
    #[arg(long)]
    profile: bool,
}

const COLUMNS: [&str; 8] =
    ["parse", "check", "lower", "opt", "emit", "compile", "lift", "translate"];
const COMPILE: usize = 5;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Arguments::parse();
    if arguments.scaling {
        return scale();
    } else if arguments.limits {
        return exceed();
    } else if let [number, size] = arguments.alone[..] {
        return measure_alone(number, size);
    }
    let mut jobs = jobs::read(&arguments.list.unwrap_or_else(jobs::examples))?;
    if arguments.profile {
        jobs.iter_mut().for_each(|job| (0..arguments.repeat).for_each(|_| drop(job.compile())));
        return Ok(());
    }
    let peer = arguments.peer.as_deref().map(Peer::open).transpose()?;
    println!("{}  job", COLUMNS.map(|name| format!("{name:>10}")).concat());
    let (mut rows, mut ratios) = (Vec::new(), Vec::new());
    for job in &mut jobs {
        let runs: Result<Vec<_>, _> = (0..arguments.repeat).map(|_| phases(job)).collect();
        let Ok(runs) = runs.inspect_err(|error| eprintln!("{job}: {error}")) else { continue };
        let row: [f64; 8] = std::array::from_fn(|column| {
            runs.iter().map(|run| run[column]).fold(f64::MAX, f64::min)
        });
        let theirs = peer
            .as_ref()
            .filter(|peer| peer.compile(job))
            .map(|peer| fastest(arguments.repeat, || peer.compile(job)));
        let ratio = theirs.map(|theirs| theirs / row[COMPILE]);
        println!(
            "{}  {job}{}",
            cells(row),
            ratio.map_or_else(String::new, |ratio| format!(" ({ratio:.1} times the peer's speed)"))
        );
        ratios.extend(ratio);
        rows.push(row);
    }
    let means = std::array::from_fn(|column| {
        geometric_mean(rows.iter().map(|row| row[column]).filter(|&time| time > 0.0))
    });
    println!("{}  geometric mean of {} jobs", cells(means), rows.len());
    if peer.is_some() {
        println!(
            "{:.1} times the peer's speed, on the {} jobs that it compiles",
            geometric_mean(ratios.iter().copied()),
            ratios.len()
        );
    }
    if rows.len() < jobs.len() { Err("some jobs did not compile".into()) } else { Ok(()) }
}

/// One run's time for each column. In an effect, the middle three are sums over its shaders.
fn phases(job: &mut Job) -> Result<[f64; 8], String> {
    let mut times = [0.0; 8];
    let bytecode = timed(&mut times[COMPILE], || job.compile())?;
    let (columns, start) =
        (Cell::from_mut(&mut times[..]).as_slice_of_cells(), Cell::new(Instant::now()));
    let observer = |step: Step<'_>| {
        let column = match step {
            Step::Parsed => &columns[0],
            Step::Checked => &columns[1],
            Step::Lowered(_) => &columns[2],
            Step::Optimised(_) => &columns[3],
            Step::Emitted(_) => &columns[4],
        };
        let elapsed = start.replace(Instant::now()).elapsed();
        column.set(column.get() + elapsed.as_secs_f64() * 1e6);
    };
    job.compile_observed(&observer).map_err(|error| error.to_string())?;
    // Effects have no translation.
    if job.options.profile.stage != Stage::Effect
        && timed(&mut times[6], || stages::lift(&bytecode)).is_ok()
    {
        timed(&mut times[7], || ferrofx::translate(&bytecode, &Default::default()))
            .map_err(|error| error.to_string())?;
    }
    Ok(times)
}

fn scale() -> Result<(), Box<dyn Error>> {
    println!("{:>20}{:>8}{:>20}{:>8}", "ms", "ratio", "MB", "ratio");
    for (number, shape) in scaling::SHAPES.iter().enumerate() {
        let (small, large) = (alone(number, 4_000)?, alone(number, 40_000)?);
        let cells =
            |small: f64, large: f64| format!("{small:10.1}{large:10.1}{:8.1}", large / small);
        let (time, memory) = (cells(small.0, large.0), cells(small.1, large.1));
        println!("{time}{memory}  {} {}", shape.name, large.2);
    }
    Ok(())
}

fn exceed() -> Result<(), Box<dyn Error>> {
    println!("{:>10}{:>10}", "ms", "MB");
    for (number, excess) in EXCESSES.iter().enumerate() {
        let (time, memory, refusal) = alone(number, 0)?;
        println!("{time:10.0}{memory:10.0}  {}: {refusal}", excess.name);
    }
    Ok(())
}

/// Milliseconds, megabytes and any error, from a process that does nothing else.
fn alone(number: usize, size: usize) -> Result<(f64, f64, String), Box<dyn Error>> {
    let mut command = Command::new(std::env::current_exe()?);
    let output = command.arg("--alone").args([number, size].map(|it| it.to_string())).output()?;
    let text = String::from_utf8(output.stdout)?;
    let [time, memory, error] = text.trim_end_matches('\n').splitn(3, ' ').collect::<Vec<_>>()[..]
    else {
        return Err(format!("the compile ended with {}", output.status).into());
    };
    Ok((time.parse()?, memory.parse()?, error.into()))
}

/// Compiles a shape, or with the size 0 an excess.
fn measure_alone(number: usize, size: usize) -> Result<(), Box<dyn Error>> {
    let mut job = match size {
        0 => EXCESSES[number].job(),
        _ => Job::new(
            "scaling.hlsl",
            (scaling::SHAPES[number].source)(size),
            Options::new("ps_5_0")?,
        ),
    };
    let before = megabytes("VmRSS:")?;
    let error = on_small_stack(|| job.compile()).err().unwrap_or_default();
    let memory = megabytes("VmHWM:")? - before;
    let time = on_small_stack(|| fastest(if size == 0 { 1 } else { 7 }, || job.compile()));
    println!("{} {memory} {}", time / 1e3, error.lines().next().unwrap_or_default());
    Ok(())
}

/// One of Linux's counts of this process's memory.
fn megabytes(count: &str) -> Result<f64, Box<dyn Error>> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let kilobytes = status.split_whitespace().skip_while(|word| *word != count).nth(1);
    Ok(kilobytes.unwrap_or_default().parse::<f64>()? / 1024.0)
}

fn timed<T>(microseconds: &mut f64, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *microseconds = start.elapsed().as_secs_f64() * 1e6;
    result
}

fn fastest<T>(runs: u32, mut work: impl FnMut() -> T) -> f64 {
    let mut time = 0.0;
    (0..runs).fold(f64::MAX, |best, _| {
        timed(&mut time, &mut work);
        best.min(time)
    })
}

fn geometric_mean(values: impl Iterator<Item = f64> + Clone) -> f64 {
    (values.clone().map(f64::ln).sum::<f64>() / values.count() as f64).exp()
}

fn cells(row: [f64; 8]) -> String {
    row.map(|time| format!("{time:10.1}")).concat()
}
