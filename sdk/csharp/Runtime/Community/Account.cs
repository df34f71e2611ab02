// Who this login is, kept current, and the requests that look after its account.

#nullable enable

using System;
using System.Threading.Tasks;

namespace Innkeep
{
    public sealed class Account
    {
        private readonly Session _session;

        internal Account(Session session, string? token) => (_session, Token) = (session, token);

        /// <summary>
        /// The name, the role, the mute or the token has changed, or the guest has become an account.
        /// </summary>
        public event Action? Changed;

        public User User { get; private set; } = new User(Value.Null);
        /// <summary>`guest`, `player`, `moderator` or `admin`.</summary>
        public string Role { get; private set; } = "guest";
        /// <summary>False for a guest.</summary>
        public bool Exists { get; private set; }
        public bool IsMuted { get; private set; }
        /// <summary>A mute for good has none.</summary>
        public double? MuteExpires { get; private set; }
        public string? Token { get; private set; }

        /// <summary>
        /// Makes the guest an account with the same id and seats, or gives an account its first password.
        /// </summary>
        public Task RegisterAsync(string? name = null, string? password = null, string? device = null) =>
            _session.Perform(new Request("register").With("name", name).With("password", password)
                .With("device", device), ok =>
            {
                // Becoming an account does not end a mute, whether or not the reply repeats it.
                if (ok.AsMap() is { } login && !login.ContainsKey("muted"))
                {
                    (login["muted"], login["mute_expires"]) = (IsMuted, MuteExpires);
                }
                Begin(ok);
            });

        public Task<AccountDetails> DetailsAsync() =>
            _session.Ask(new Request("account"), ok => new AccountDetails(ok));

        /// <summary>Revokes every token, and gives a new one.</summary>
        public Task<string> ChangePasswordAsync(string password, string newPassword) =>
            _session.Ask(new Request("change_password").With("password", password).With("new_password", newPassword),
                ok =>
            {
                SetToken(ok["token"].AsText());
                return ok["token"].TextOrEmpty();
            });

        /// <summary>This login goes on.</summary>
        public Task RevokeTokenAsync(string token) =>
            _session.Perform(new Request("revoke_token").With("token", token ?? ""),
                _ => SetToken(token == Token ? null : Token));

        public Task RevokeAllTokensAsync() => _session.Perform(new Request("revoke_token"), _ => SetToken(null));

        /// <summary>Newest first.</summary>
        public Task<PastLogin[]> LoginHistoryAsync() => _session.Ask(new Request("login_history"), PastLogin.All);

        public Task<Value> ExportAsync() => _session.Ask(new Request("export_account"), ok => ok);

        /// <summary>The client then closes with `account_deleted`.</summary>
        public Task DeleteAsync(string? password = null) =>
            _session.Perform(new Request("delete_account").With("password", password), _ => SetToken(null));

        /// <summary>Merges into this user's profile. Needs `client_profile`.</summary>
        public Task SetProfileAsync(ValueMap patch) =>
            _session.Perform(new Request("set_profile").With("profile", patch));

        internal void Begin(Value login) => Update(login["user"], login, login["token"].AsText() ?? Token);

        internal void Receive(Value change) =>
            Update(new ValueMap { ["id"] = User.Id, ["name"] = change["name"] }, change, Token);

        private void Update(Value user, Value standing, string? token)
        {
            var next = (standing["role"].TextOrEmpty(), standing["account"].AsBool(), standing["muted"].AsBool(),
                standing["mute_expires"].AsOptional(), token);
            if (user == User.Raw && next == (Role, Exists, IsMuted, MuteExpires, Token)) return;
            User = new User(user);
            (Role, Exists, IsMuted, MuteExpires, Token) = next;
            _session.Callbacks.Emit(Changed);
        }

        private void SetToken(string? token)
        {
            if (token == Token) return;
            Token = token;
            _session.Callbacks.Emit(Changed);
        }
    }

    public sealed class AccountDetails : User
    {
        internal AccountDetails(Value raw) : base(raw) { }
        public string Role => Raw["role"].TextOrEmpty();
        public double Created => Raw["created"].AsDouble();
        public double LastSeen => Raw["last_seen"].AsDouble();
        public bool HasPassword => Raw["has_password"].AsBool();
        public Value Profile => Raw["profile"];
    }

    public sealed class PastLogin : ServerRecord
    {
        private PastLogin(Value raw) : base(raw) { }
        public double At => Raw["at"].AsDouble();
        public string Address => Raw["address"].TextOrEmpty();
        public string Method => Raw["method"].TextOrEmpty();
        internal static PastLogin[] All(Value list) => list.Each(login => new PastLogin(login));
    }
}
