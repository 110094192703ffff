//! The way back to the client, for every thread.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::Relaxed};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use lsp_types::notification::LogMessage;
use lsp_types::{LogMessageParams, MessageType};

use crate::{PANIC, lock};

#[derive(Clone)]
pub struct Client {
    /// Nothing ends the writing.
    sender: Sender<Option<Message>>,
    last_id: Arc<AtomicI32>,
    /// The client's requests that have no response yet, each with the switch that cancels its work.
    pending: Arc<Mutex<HashMap<RequestId, Arc<AtomicBool>>>>,
}

impl Client {
    pub fn new(sender: Sender<Option<Message>>) -> Client {
        Client { sender, last_id: Arc::default(), pending: Arc::default() }
    }

    /// A client that has gone wants nothing more.
    pub fn send(&self, message: impl Into<Message>) {
        _ = self.sender.send(Some(message.into()));
    }

    pub fn hang_up(&self) {
        _ = self.sender.send(None);
    }

    pub fn notify<N: lsp_types::notification::Notification>(&self, params: N::Params) {
        self.send(Notification::new(N::METHOD.into(), params));
    }

    pub fn request<R: lsp_types::request::Request>(&self, params: R::Params) -> RequestId {
        let id = RequestId::from(self.last_id.fetch_add(1, Relaxed) + 1);
        self.send(Request::new(id.clone(), R::METHOD.into(), params));
        id
    }

    pub fn log_error(&self, message: String) {
        self.notify::<LogMessage>(LogMessageParams { typ: MessageType::ERROR, message });
    }

    pub fn begin(&self, id: RequestId, switch: Arc<AtomicBool>) {
        lock(&self.pending).insert(id, switch);
    }

    /// Only the first response to a request counts.
    pub fn respond(&self, response: Response) {
        let mut pending = lock(&self.pending);
        if let Some(switch) = pending.remove(&response.id) {
            switch.store(true, Relaxed);
            self.send(response);
        }
    }

    pub fn cancel(&self, id: RequestId) {
        self.respond(Response::new_err(
            id,
            ErrorCode::RequestCanceled as i32,
            "the request was cancelled".into(),
        ));
    }

    pub fn is_waiting(&self) -> bool {
        !lock(&self.pending).is_empty()
    }

    pub fn cancel_all(&self) {
        let ids = Vec::from_iter(lock(&self.pending).keys().cloned());
        ids.into_iter().for_each(|id| self.cancel(id));
    }

    /// Logs a panic, and goes on.
    pub fn surviving<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        catch_unwind(AssertUnwindSafe(work)).inspect_err(|_| self.log_error(PANIC.into())).ok()
    }
}
