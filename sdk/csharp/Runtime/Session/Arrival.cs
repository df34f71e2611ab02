// The start of a client: it is handed over only once it knows all about a login that it takes back.

#nullable enable

using System.Collections.Generic;

namespace Innkeep
{
    internal sealed class Arrival
    {
        private const int MaxHeld = 100_000;

        private readonly HashSet<string> _rooms;

        public Arrival(IEnumerable<string> rooms) => _rooms = new HashSet<string>(rooms);

        /// <summary>What came meanwhile, and waits for the game's listeners.</summary>
        public List<ValueMap> Held { get; } = new List<ValueMap>();

        public bool HasCaughtUp { get; set; }

        public bool IsComplete => (HasCaughtUp && _rooms.Count == 0) || Held.Count >= MaxHeld;

        /// <summary>Keeps an event for later, unless it is the word that an awaited room owed.</summary>
        public bool Holds(ValueMap message)
        {
            if (message["ev"].AsText() is "joined" or "left" && _rooms.Remove(message["room"].TextOrEmpty()))
            {
                return false;
            }
            Held.Add(((Value)message).Clone().AsMap()!);
            return true;
        }
    }
}
