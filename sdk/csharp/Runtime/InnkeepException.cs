// The one exception that the SDK's tasks fail with.

#nullable enable

using System;

namespace Innkeep
{
    public sealed class InnkeepException : Exception
    {
        public InnkeepException(string code, string message, Exception? cause = null)
            : base(message, cause) => Code = code;

        /// <summary>For programs: the server's, a script's or the SDK's own. The message is for people.</summary>
        public string Code { get; }

        internal static InnkeepException From(Value refusal) =>
            new InnkeepException(refusal["code"].TextOrEmpty(), refusal["message"].TextOrEmpty());

        internal static InnkeepException TooDeep() =>
            new InnkeepException("too_large", "a value is nested too deep, or holds itself");

        /// <summary>Returns an option, if it is from 0 to <paramref name="most"/>.</summary>
        internal static double UpTo(double most, string name, double value) =>
            value >= 0 && value <= most
                ? value
                : throw new InnkeepException("bad_request", $"`{name}` must be from 0 to {most}");
    }
}
