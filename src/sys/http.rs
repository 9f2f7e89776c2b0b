//! JSON over HTTP, with a bearer token.

use std::time::Duration;

use serde_json::Value;
use ureq::tls::{RootCerts, TlsConfig};

/// A client that sends one token with every request.
pub struct Client {
    agent: ureq::Agent,
    authorization: String,
}

/// What a server answered.
pub struct Reply {
    pub status: u16,
    pub retry_after: Option<Duration>,
    /// Null when the body is not JSON.
    pub body: Value,
}

impl Client {
    /// A client whose requests give up after `timeout`. It trusts the system's certificates.
    pub fn new(token: &str, timeout: Duration) -> Self {
        #[expect(
            deprecated,
            reason = "it has no post-quantum key exchange, but aws-lc takes a minute to build"
        )]
        let cryptography = rustls::crypto::ring::default_provider();
        let trusted = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(cryptography.into())
            .root_certs(RootCerts::PlatformVerifier)
            .build();
        let config =
            ureq::Agent::config_builder().timeout_global(Some(timeout)).tls_config(trusted);
        let agent = config.http_status_as_error(false).max_redirects(0).build().into();
        Self { agent, authorization: format!("Bearer {token}") }
    }

    /// Sends a GET with this query.
    pub fn get(&self, url: &str, query: &[(&str, &str)]) -> Result<Reply, ureq::Error> {
        let request = self.agent.get(url).header("Authorization", &self.authorization);
        request.query_pairs(query.iter().copied()).call().map(reply)
    }

    /// Sends a POST with this body.
    pub fn post(&self, url: &str, body: &Value) -> Result<Reply, ureq::Error> {
        self.agent.post(url).header("Authorization", &self.authorization).send_json(body).map(reply)
    }
}

fn reply(mut response: ureq::http::Response<ureq::Body>) -> Reply {
    let seconds = response.headers().get("Retry-After").and_then(|v| v.to_str().ok()?.parse().ok());
    Reply {
        status: response.status().as_u16(),
        retry_after: seconds.map(Duration::from_secs),
        body: response.body_mut().read_json().unwrap_or_default(),
    }
}
