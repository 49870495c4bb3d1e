//! `twiceshy mcp`: the tools, served over stdio.

mod audit;
mod catalogue;
mod jobs;
mod tools;

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use twiceshy_agents::{ADAPTERS, Purpose, adapter};
use twiceshy_app::App;
use twiceshy_core::Error;
use twiceshy_core::event::Agent;
use twiceshy_store::{Project, log};

use crate::environment::HOST;

const INSTRUCTIONS: &str = "Keeps the user's corrections as rules, through correction_capture.";

struct Server {
    project: Project,
    cwd: PathBuf,
    /// The tools work in the project of this agent's latest call, and not in `project`.
    follows: Option<Agent>,
    /// The same tools are there already under another name.
    is_double: bool,
    reader: Mutex<jobs::Reader>,
}

pub(crate) fn run(app: App, follows: Option<Agent>, is_plugin: bool) -> Result<()> {
    let environment = app.environment();
    let is_double =
        is_plugin && ADAPTERS.iter().any(|own| own.marketplace_plugin_is_redundant(Purpose::Mcp, &environment));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        Ok(Server { project: app.project, cwd: app.cwd, follows, is_double, reader: Mutex::default() }
            .serve(rmcp::transport::stdio())
            .await?
            .waiting()
            .await
            .map(drop)?)
    });
    // A read of stdin that is still waiting would keep the process alive.
    runtime.shutdown_background();
    served
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let config = ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("twiceshy", env!("CARGO_PKG_VERSION")));
        if self.is_double { config } else { config.with_instructions(INSTRUCTIONS) }
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(if self.is_double { Vec::new() } else { catalogue::tools() }))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = serde_json::Value::Object(request.arguments.unwrap_or_default());
        // The hook has just logged this very call.
        let app = match self.follows.and_then(|agent| log::latest_activity(&self.project.home, agent)) {
            Some((project, _)) => App::new(project.clone(), project.root, HOST),
            None => App::new(self.project.as_it_is_now(), self.cwd.clone(), HOST),
        };
        let name = context.client_info().map(|client| client.name).unwrap_or_default();
        let named = ADAPTERS.iter().copied().find(|own| own.mcp_client_name() == Some(&name));
        let mut reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        reader.max_result_bytes = self.follows.map(adapter).or(named).map(|client| client.max_result_bytes());
        let Some(answer) = tools::call(&app, &mut reader, &request.name, &arguments) else {
            return Err(ErrorData::invalid_params(format!("there is no tool `{}`", request.name), None));
        };
        // As a result and not a protocol error, so that the model reads it and can mend its call.
        let result = match answer {
            Ok(serde_json::Value::String(text)) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Ok(value) => CallToolResult::success(vec![ContentBlock::text(value.to_string())]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(Error::from(error).to_string())]),
        };
        Ok(result.into())
    }
}
