//! Serves the public folder: no dotfiles, no links that lead out of it, and nothing stale.

use std::path::{Component, Path};
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{CACHE_CONTROL, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use percent_encoding::percent_decode_str;
use tokio::fs::canonicalize;
use tower::ServiceExt;
use tower_http::services::ServeDir;

use crate::settings::Settings;

const INDEX: &str = "index.html";

const NO_INDEX_PAGE: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Innkeep</title>
<body style="font: 1.1rem/1.6 system-ui, sans-serif; max-width: 36rem; margin: 15vh auto; padding: 0 1rem">
<h1>Innkeep is running</h1>
<p>Game clients connect to <code>/ws</code>, and pages can import the SDK from <code>/sdk/innkeep.js</code>.</p>
<p>To show your game here, save a page as <code>public/index.html</code> in the game folder.
<code>innkeep new my-game</code> writes a small game to start from.</p>
</body>
</html>
"#;

/// Answers whatever the router that it is merged into does not. The folder need not exist yet.
pub fn router(public: &Path) -> Router {
    if let Some(remark) = remark_on(public) {
        tracing::warn!("{remark}");
    }
    Router::new().fallback(serve).with_state(Arc::<Path>::from(public))
}

/// A game needs no `public/`, but a folder that was named and is absent is likely a slip.
pub fn remark_on(public: &Path) -> Option<String> {
    let is_amiss = !public.is_dir() && !public.ends_with(Settings::default().public);
    is_amiss.then(|| format!("the `public` setting names {}, and there is no such folder", public.display()))
}

async fn serve(State(public): State<Arc<Path>>, request: Request) -> Response {
    let mut response = match check(&public, request.uri().path()).await {
        Some(()) => ServeDir::new(&public).oneshot(request).await.into_response(),
        None if request.uri().path() == "/" => Html(NO_INDEX_PAGE).into_response(),
        None => (StatusCode::NOT_FOUND, "There is no such file in the public folder.\n").into_response(),
    };
    // A browser may keep a file but must ask before each use, so an edit shows at the next page load.
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

/// `Some` if the path names a plain file that may be served, both as it is written and with links followed.
async fn check(public: &Path, url_path: &str) -> Option<()> {
    let decoded = percent_decode_str(url_path.strip_prefix('/')?).decode_utf8().ok()?;
    let asked = Some(Path::new(&*decoded)).filter(|asked| is_visible(asked))?;
    let root = canonicalize(public).await.ok()?;
    let mut real = canonicalize(root.join(asked)).await.ok()?;
    if is_folder(&real).await? {
        real = canonicalize(real.join(INDEX)).await.ok()?;
    }
    (is_visible(real.strip_prefix(&root).ok()?) && !is_folder(&real).await?).then_some(())
}

/// `None` if it is neither a folder nor a plain file.
async fn is_folder(path: &Path) -> Option<bool> {
    let metadata = tokio::fs::metadata(path).await.ok()?;
    (metadata.is_dir() || metadata.is_file()).then(|| metadata.is_dir())
}

fn is_visible(relative: &Path) -> bool {
    let is_plain =
        |part| matches!(part, Component::Normal(name) if !name.as_encoded_bytes().starts_with(b"."));
    relative.components().all(is_plain)
}
