// Typed readers of the maps that the server sends. Dates are in seconds since 1970.

#nullable enable

using System.Collections.Generic;

namespace Innkeep
{
    public abstract class ServerRecord
    {
        private protected ServerRecord(Value raw) => Raw = raw;

        /// <summary>The map as the protocol has it, with any field that a later server adds.</summary>
        public Value Raw { get; }

        public override string ToString() => Raw.ToString();
    }

    public class User : ServerRecord
    {
        internal User(Value raw) : base(raw) { }
        public string Id => Raw["id"].TextOrEmpty();
        public string Name => Raw["name"].TextOrEmpty();
    }

    public sealed class UserListing : User
    {
        internal UserListing(Value raw) : base(raw) { }
        public string Role => Raw["role"].TextOrEmpty();
        public Value Profile => Raw["profile"];
        public IReadOnlyList<string> Rooms => Raw["rooms"].Each(id => id.TextOrEmpty());
    }

    public sealed class Limits : ServerRecord
    {
        internal Limits(Value raw) : base(raw) { }
        public int MessagesPerSecond => Raw["messages_per_second"].AsInt();
        public int MessageBytes => Raw["message_bytes"].AsInt();
    }

    public sealed class Chat : ServerRecord
    {
        internal Chat(Value raw) : base(raw) { }
        public User From => new User(Raw["from"]);
        public string Text => Raw["text"].TextOrEmpty();
        /// <summary>The receiver's id, in private chat.</summary>
        public string? To => Raw["to"].AsText();
        /// <summary>Dates a line of history, or one that was kept while the receiver was offline.</summary>
        public double? At => Raw["at"].AsOptional();
    }

    public class RoomInfo : ServerRecord
    {
        internal RoomInfo(Value raw) : base(raw) { }
        public string? Title => Raw["title"].AsText();
        public string? Owner => Raw["owner"].AsText();
        /// <summary>Only members know it.</summary>
        public string? Code => Raw["code"].AsText();
        public bool IsHidden => Raw["hidden"].AsBool();
        public bool IsLocked => Raw["locked"].AsBool();
        public bool HasPassword => Raw["has_password"].AsBool();
        public int MaxUsers => Raw["max_users"].AsInt();
    }

    public sealed class RoomListing : RoomInfo
    {
        internal RoomListing(Value raw) : base(raw) { }
        public string Id => Raw["id"].TextOrEmpty();
        public string Name => Raw["name"].TextOrEmpty();
        public string? Type => Raw["type"].AsText();
        public string? Group => Raw["group"].AsText();
        public int Users => Raw["users"].AsInt();
        public int Spectators => Raw["spectators"].AsInt();
        public int MaxSpectators => Raw["max_spectators"].AsInt();
        public Value Vars => Raw["vars"];
    }

    public readonly struct Message
    {
        internal Message(ValueMap raw) =>
            (Name, Data, From) = (raw["name"].TextOrEmpty(), raw["data"], raw["from"].AsText());
        public string Name { get; }
        public Value Data { get; }
        /// <summary>The id of the user who relayed it. A script's messages have none.</summary>
        public string? From { get; }
    }
}
