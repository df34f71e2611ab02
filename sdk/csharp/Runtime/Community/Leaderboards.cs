// Reading leaderboards, and submitting to those that let clients.

#nullable enable

using System.Collections.Generic;
using System.Threading.Tasks;

namespace Innkeep
{
    public sealed class Leaderboards
    {
        private readonly Session _session;

        internal Leaderboards(Session session) => _session = session;

        /// <summary><paramref name="view"/> is `top`, which is the default, `around` or `friends`.</summary>
        public Task<BoardPage> ReadAsync(string board, string? view = null, int? limit = null, int? offset = null,
            int? periodsAgo = null) =>
            _session.Ask(new Request("leaderboard").With("board", board).With("view", view).With("limit", limit)
                .With("offset", offset).With("periods_ago", periodsAgo), ok => new BoardPage(ok));

        /// <summary>Needs `client_submit`. Gives this user's entry.</summary>
        public Task<BoardEntry> SubmitAsync(string board, double score) =>
            _session.Ask(new Request("submit_score").With("board", board).With("score", score),
                ok => new BoardEntry(ok));
    }

    public sealed class BoardEntry : User
    {
        internal BoardEntry(Value raw) : base(raw) { }
        public long Rank => Raw["rank"].AsLong();
        public double Score => Raw["score"].AsDouble();
        public double At => Raw["at"].AsDouble();
        public Value Data => Raw["data"];
    }

    public sealed class BoardPage : ServerRecord
    {
        internal BoardPage(Value raw) : base(raw) { }
        public IReadOnlyList<BoardEntry> Entries => Raw["entries"].Each(entry => new BoardEntry(entry));
        public long Total => Raw["total"].AsLong();
        public BoardEntry? Own => Raw["own"].IsNull ? null : new BoardEntry(Raw["own"]);
        public double? ResetsAt => Raw["resets_at"].AsOptional();
    }
}
