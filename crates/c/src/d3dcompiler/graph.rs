//! `ID3D11FunctionLinkingGraph` and `ID3D11LinkingNode`.

use std::ffi::c_char;
use std::sync::{Arc, Mutex};

use ferrofx::Error;
use ferrofx::linking::{self, Port, Varying};

use super::blob::BlobOut;
use super::linker::{INSTANCE_METHODS, Instance, Module, classes, give, lock};
use crate::com::windows::{add_ref, query_interface, release};
use crate::com::*;
use crate::raw;
use crate::reflect::ParameterDescription;

/// `D3D_RETURN_PARAMETER_INDEX`.
const RESULT: i32 = -1;

#[derive(Default)]
pub struct Graph(Arc<Mutex<GraphState>>);

#[derive(Default)]
struct GraphState {
    graph: linking::Graph,
    /// The first. As in Microsoft's, every later step fails with it, so a caller need check only the last.
    error: Option<String>,
}

pub struct Node {
    owner: Arc<Mutex<GraphState>>,
    node: linking::Node,
}

type This = Object<Graph>;
type NodeOut = *mut *mut Object<Node>;

classes! {
    Graph 0x54133220_1ce8_43d3_8236_9855c5ceecff
    Node  0xd80dd70c_8d2f_4751_94a1_03c79b3556db
}

static METHODS: Methods<11> = methods![
    query_interface::<Graph>,
    add_ref::<Graph>,
    release::<Graph>,
    create_instance,
    set_inputs,
    set_outputs,
    call,
    pass,
    pass_with_swizzle,
    last_error,
    generate_hlsl,
];
static NODE_METHODS: Methods<3> =
    methods![query_interface::<Node>, add_ref::<Node>, release::<Node>];

impl Graph {
    fn step<T>(
        &self,
        step: impl FnOnce(&mut linking::Graph) -> Result<T, Error>,
    ) -> Result<T, HResult> {
        let GraphState { graph, error } = &mut *lock(&self.0);
        if error.is_some() {
            return Err(E_FAIL);
        }
        raw::guarded(|| step(graph)).map_err(|new| {
            *error = Some(raw::lines(&new.messages));
            E_FAIL
        })
    }

    unsafe fn add(
        &self,
        place: NodeOut,
        add: impl FnOnce(&mut linking::Graph) -> Result<linking::Node, Error>,
    ) -> HResult {
        let make = || self.step(add).map(|node| Node { owner: Arc::clone(&self.0), node });
        // SAFETY: `place` is null or the caller's place for a node.
        unsafe { give(place, &NODE_METHODS, make) }
    }

    fn port<'a>(
        &self,
        node: Option<&Object<Node>>,
        index: i32,
        swizzle: Option<&'a str>,
    ) -> Result<Port<'a>, Error> {
        let own = node.map(|it| &it.state).filter(|it| Arc::ptr_eq(&it.owner, &self.0));
        let node = own.ok_or_else(|| raw::refusal("a node is null, or is of another graph"))?.node;
        let port = if index == RESULT { node.result() } else { node.parameter(index as usize) };
        Ok(swizzle.map_or(port, |swizzle| port.swizzle(swizzle)))
    }
}

unsafe fn varyings(first: *const ParameterDescription, count: u32) -> Result<Vec<Varying>, Error> {
    let varying = |it: &ParameterDescription| {
        // SAFETY: each is null or the caller's NUL-terminated string.
        let [name, semantic] =
            [it.name, it.semantic].map(|text| unsafe { raw::text(text) }.unwrap_or_default());
        Varying::from_numbers(&name, &semantic, it.ty, it.interpolation)
    };
    // SAFETY: `first` is null or has `count` descriptions.
    unsafe { raw::slice(first, count as usize) }.iter().map(varying).collect()
}

windows_abi! {
    fn create_instance(this: &This, place: *mut *mut Object<Instance>, messages: BlobOut) -> HResult {
        // SAFETY: each is null or the caller's place for an instance or a blob.
        unsafe {
            last_error(this, messages);
            give(place, &INSTANCE_METHODS, || this.state.step(|graph| Ok(Instance::Graph(graph.clone()))))
        }
    }

    fn set_inputs(this: &This, first: *const ParameterDescription, count: u32, place: NodeOut) -> HResult {
        // SAFETY: the pointers are passed on as the caller gave them, in the same roles.
        unsafe { this.state.add(place, |graph| graph.set_inputs(&varyings(first, count)?)) }
    }

    fn set_outputs(this: &This, first: *const ParameterDescription, count: u32, place: NodeOut) -> HResult {
        // SAFETY: as in `set_inputs`.
        unsafe { this.state.add(place, |graph| graph.set_outputs(&varyings(first, count)?)) }
    }

    fn call(
        this: &This, namespace: *const c_char, module: Option<&Object<Module>>, name: *const c_char, place: NodeOut,
    ) -> HResult {
        // SAFETY: each string is null or NUL-terminated, and `place` is null or the caller's place for a node.
        unsafe {
            let [namespace, name] = [namespace, name].map(|text| raw::text(text).unwrap_or_default());
            let module = module.ok_or_else(|| raw::refusal("a call needs a module with its function"));
            this.state.add(place, |graph| graph.call(&namespace, &module?.state.0, &name))
        }
    }

    fn pass(this: &This, from: Option<&Object<Node>>, from_index: i32, to: Option<&Object<Node>>, to_index: i32) -> HResult {
        // SAFETY: a swizzle may be null.
        unsafe { pass_with_swizzle(this, from, from_index, std::ptr::null(), to, to_index, std::ptr::null()) }
    }

    fn pass_with_swizzle(
        this: &This, from: Option<&Object<Node>>, from_index: i32, from_swizzle: *const c_char,
        to: Option<&Object<Node>>, to_index: i32, to_swizzle: *const c_char,
    ) -> HResult {
        // SAFETY: each is null or the caller's NUL-terminated string.
        let [from_swizzle, to_swizzle] = [from_swizzle, to_swizzle].map(|text| unsafe { raw::text(text) });
        let from = this.state.port(from, from_index, from_swizzle.as_deref());
        let to = this.state.port(to, to_index, to_swizzle.as_deref());
        this.state.step(|graph| graph.pass(from?, to?)).err().unwrap_or(S_OK)
    }

    fn last_error(this: &This, messages: BlobOut) -> HResult {
        // SAFETY: `messages` is null or the caller's place for a blob.
        unsafe {
            messages.clear();
            lock(&this.state.0).error.clone().map_or(S_OK, |error| messages.give_text(error))
        }
    }

    fn generate_hlsl(this: &This, _flags: u32, text: BlobOut) -> HResult {
        match raw::guarded(|| Ok(lock(&this.state.0).graph.to_hlsl())) {
            _ if text.is_null() => E_INVALIDARG,
            // SAFETY: `text` is the caller's place for a blob.
            Ok(hlsl) => unsafe { text.give_text(hlsl) },
            Err(_) => E_FAIL,
        }
    }
}

exports! {
    fn D3DCreateFunctionLinkingGraph(flags: u32, place: *mut *mut This) -> HResult {
        // SAFETY: `place` is null or the caller's place for a graph.
        unsafe { give(place, &METHODS, || (flags == 0).then(Graph::default).ok_or(E_INVALIDARG)) }
    }
}
