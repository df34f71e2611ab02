//! What a zone keeps of its players apart from any room: accounts, sanctions, reports, scores and queues.

mod accounts;
mod desk;
mod leaderboards;
mod matchmaking;
mod moderation;

pub(super) use accounts::PlayerRole;
use utoipa_axum::routes;

use super::routes::Routes;
use crate::admin::auth::Role;

/// Viewers get what any player can see, and who waits for a match. The rest is stored data.
pub(super) fn routes() -> Routes {
    Routes::default()
        .read(Role::Operator, routes!(accounts::list_accounts))
        .read(Role::Operator, routes!(accounts::read_account))
        .write(Role::Operator, routes!(accounts::create_account))
        .write(Role::Operator, routes!(accounts::set_account_role))
        .write(Role::Operator, routes!(accounts::set_account_password))
        .write(Role::Operator, routes!(accounts::revoke_account_tokens))
        // It changes nothing, but the audit log must show who has read private messages.
        .write(Role::Operator, routes!(accounts::export_account))
        .write(Role::Operator, routes!(accounts::delete_account))
        .read(Role::Operator, routes!(moderation::list_sanctions))
        .write(Role::Operator, routes!(moderation::impose_sanction))
        .write(Role::Operator, routes!(moderation::lift_sanction))
        .read(Role::Operator, routes!(moderation::list_reports))
        .write(Role::Operator, routes!(moderation::dismiss_reports))
        .read(Role::Viewer, routes!(leaderboards::list_leaderboards))
        .read(Role::Viewer, routes!(leaderboards::list_scores))
        .write(Role::Operator, routes!(leaderboards::remove_score))
        .write(Role::Operator, routes!(leaderboards::reset_leaderboard))
        .read(Role::Viewer, routes!(matchmaking::list_queues))
        .read(Role::Viewer, routes!(matchmaking::list_tickets))
        .read(Role::Viewer, routes!(matchmaking::list_parties))
}
