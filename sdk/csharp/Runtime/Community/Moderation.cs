// Reports and warnings, which concern everyone, and the requests of moderators and admins.

#nullable enable

using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Innkeep
{
    public sealed class Moderation
    {
        private readonly Session _session;

        internal Moderation(Session session) => _session = session;

        public event Action<Warning>? Warned;

        /// <summary>Anyone may. The other requests here need a role.</summary>
        public Task ReportAsync(string userId, string reason) =>
            _session.Perform(About("report", userId).With("reason", reason));

        public Task KickAsync(string userId, string? reason = null) =>
            _session.Perform(About("kick", userId).With("reason", reason));

        /// <summary>Names a user, an address or both. Without seconds, it is for good.</summary>
        public Task<Sanction[]> MuteAsync(string? userId = null, string? address = null, string? reason = null,
            double? seconds = null, bool withAddress = false) =>
            Impose(About("mute", userId, address), reason, seconds, withAddress);

        public Task UnmuteAsync(string? userId = null, string? address = null) =>
            _session.Perform(About("unmute", userId, address));

        public Task<Sanction[]> BanAsync(string? userId = null, string? address = null, string? reason = null,
            double? seconds = null, bool withAddress = false) =>
            Impose(About("ban", userId, address), reason, seconds, withAddress);

        public Task UnbanAsync(string? userId = null, string? address = null) =>
            _session.Perform(About("unban", userId, address));

        public Task<ResultPage<Sanction>> SanctionsAsync(string? after = null, int? limit = null) =>
            ReadPage("sanctions", after, limit, item => new Sanction(item));

        public Task<ResultPage<ReportedUser>> ReportsAsync(string? after = null, int? limit = null) =>
            ReadPage("reports", after, limit, item => new ReportedUser(item));

        public Task DismissReportsAsync(string userId) => _session.Perform(About("dismiss_reports", userId));

        public Task<PastLogin[]> LoginHistoryAsync(string userId) =>
            _session.Ask(About("login_history", userId), PastLogin.All);

        /// <summary>For an admin.</summary>
        public Task SetRoleAsync(string userId, string role) =>
            _session.Perform(About("set_role", userId).With("role", role));

        internal void Receive(Value warning) => _session.Callbacks.Emit(Warned, new Warning(warning));

        private static Request About(string op, string? userId, string? address = null) =>
            new Request(op).With("user", userId).With("address", address);

        private Task<Sanction[]> Impose(Request request, string? reason, double? seconds, bool withAddress) =>
            _session.Ask(request.With("reason", reason).With("seconds", seconds).Flag("with_address", withAddress),
                ok => ok.Each(item => new Sanction(item)));

        private Task<ResultPage<T>> ReadPage<T>(string op, string? after, int? limit, Func<Value, T> read) =>
            _session.Ask(new Request(op).With("after", after).With("limit", limit), ok => new ResultPage<T>(ok, read));
    }

    public sealed class ResultPage<T> : ServerRecord
    {
        internal ResultPage(Value raw, Func<Value, T> read) : base(raw) => Items = raw["items"].Each(read);
        public IReadOnlyList<T> Items { get; }
        /// <summary>The `after` of the next page, if there is one.</summary>
        public string? Next => Raw["next"].AsText();
    }

    public sealed class Sanction : ServerRecord
    {
        internal Sanction(Value raw) : base(raw) { }
        public string Kind => Raw["kind"].TextOrEmpty();
        public string? UserId => Raw["user"].AsText();
        public string? Name => Raw["name"].AsText();
        public string? Address => Raw["address"].AsText();
        public bool IsForGuestsOnly => Raw["guests_only"].AsBool();
        public string? Reason => Raw["reason"].AsText();
        public string By => Raw["by"].TextOrEmpty();
        public double At => Raw["at"].AsDouble();
        public double? Expires => Raw["expires"].AsOptional();
    }

    public sealed class ReportedUser : ServerRecord
    {
        internal ReportedUser(Value raw) : base(raw) { }
        public string UserId => Raw["user"].TextOrEmpty();
        public string Name => Raw["name"].TextOrEmpty();
        public int Reporters => Raw["reporters"].AsInt();
        public IReadOnlyList<UserReport> Reports => Raw["reports"].Each(report => new UserReport(report));
    }

    public sealed class UserReport : ServerRecord
    {
        internal UserReport(Value raw) : base(raw) { }
        public User From => new User(Raw["from"]);
        public string Reason => Raw["reason"].TextOrEmpty();
        public double At => Raw["at"].AsDouble();
    }

    public sealed class Warning : ServerRecord
    {
        internal Warning(Value raw) : base(raw) { }
        public string Code => Raw["code"].TextOrEmpty();
        public string Message => Raw["message"].TextOrEmpty();
        public int WarningsLeft => Raw["warnings_left"].AsInt();
    }
}
