//! `alfred mcp`: the tools over stdio. This is the only place where an async runtime runs.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::sync::mpsc;

use super::tools::{self, Tool};
use crate::model::{Code, Ctx, Error, Event, Frontend, OrIo, Result, text};
use crate::sys::signals;
use crate::ui::json;

struct Server {
    tools: Arc<Vec<Tool>>,
}

struct Progress(mpsc::UnboundedSender<String>);

impl Frontend for Progress {
    fn event(&self, event: &Event) {
        let message = match event {
            Event::CheckStarted { id, command } => format!("{id}: running {command}"),
            Event::CheckFinished { id, outcome, .. }
            | Event::StepFinished { step: id, outcome, .. } => format!("{id}: {outcome}"),
            Event::ExperimentFinished { what, outcome, .. } => format!("{what}: {outcome}"),
            Event::StepStarted { step, title, .. } => format!("{step}: {title}"),
            Event::Note { message } | Event::Warning { message } => message.clone(),
            _ => return,
        };
        let _ = self.0.send(text::clip(&text::one_line(&message), 200));
    }
}

/// Stops a call's children however the call ends, also when its future is dropped.
struct StopOnDrop(Ctx);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.stop(Error::new(Code::Interrupted, "the call was cancelled"));
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("alfred", env!("CARGO_PKG_VERSION")))
            .with_instructions("After changing code, call `prove` (quick: true is enough) before you say that it is done. Work on a plan is done only when `validate` returns ok: true. Each result is what the command gives with --json.")
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let describe = |tool: &Tool| {
            rmcp::model::Tool::new(
                tool.name,
                tool.description,
                tool.schema.as_object().cloned().unwrap_or_default(),
            )
        };
        Ok(ListToolsResult::with_all_items(self.tools.iter().map(describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let unknown =
            || ErrorData::invalid_params(format!("there is no tool '{}'", request.name), None);
        let index =
            self.tools.iter().position(|tool| tool.name == request.name).ok_or_else(unknown)?;
        let (sender, mut messages) = mpsc::unbounded_channel();
        let guard = StopOnDrop(Ctx::new(Arc::new(Progress(sender)), signals::flag()));
        let (tools, ctx, arguments) =
            (self.tools.clone(), guard.0.clone(), request.arguments.unwrap_or_default());
        let mut work =
            tokio::task::spawn_blocking(move || (tools[index].call)(&ctx, arguments.into()));
        let mut count = 0.0;
        let result = loop {
            tokio::select! {
                biased;
                Some(message) = messages.recv() => if let Some(token) = context.meta.get_progress_token() {
                    count += 1.0;
                    let _ = context.peer.notify_progress(ProgressNotificationParam::new(token, count).with_message(message)).await;
                },
                result = &mut work => break result.map_err(|cause| ErrorData::internal_error(cause.to_string(), None))?,
                () = context.ct.cancelled() => return Err(ErrorData::internal_error("cancelled", None)),
            }
        };
        Ok(result
            .map_or_else(
                |error| CallToolResult::structured_error(json::failure(&error)),
                CallToolResult::structured,
            )
            .into())
    }
}

/// The client's requests, a line each, in a form that can be read.
fn mended_stdin() -> DuplexStream {
    let (mut fixed, reader) = tokio::io::duplex(1 << 16);
    tokio::spawn(async move {
        let mut lines = BufReader::new(tokio::io::stdin()).split(b'\n');
        while let Ok(Some(line)) = lines.next_segment().await {
            let line =
                format!("{}\n", super::surrogates::repaired(&String::from_utf8_lossy(&line)));
            if fixed.write_all(line.as_bytes()).await.is_err() {
                break;
            }
        }
    });
    reader
}

/// Serves the tools until the client goes or a signal comes.
pub fn serve(ctx: &Ctx) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .or_io("start", "the MCP server")?;
    let serving = async {
        let server = Server { tools: Arc::new(tools::all()) };
        let running =
            server.serve((mended_stdin(), tokio::io::stdout())).await.map_err(|cause| {
                Error::new(Code::Io, format!("the MCP client did not connect: {cause}"))
            })?;
        let _ = running.waiting().await;
        Ok(())
    };
    // Once a call has started a child, signals only set a flag.
    let signalled = async {
        while ctx.check().is_ok() {
            tokio::time::sleep(std::time::Duration::from_millis(200)).await;
        }
        ctx.check()
    };
    let ended = runtime.block_on(async {
        tokio::select! { ended = serving => ended, ended = signalled => ended }
    });
    runtime.shutdown_timeout(std::time::Duration::from_secs(2));
    ended
}
