// Assertions.

using System;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

namespace Innkeep.Tests;

internal static class Check
{
    /// <summary>JSON, with single quotes for double ones.</summary>
    public static Value Json(string text) => Value.FromJson(text.Replace('\'', '"'));

    public static void That(bool holds, [CallerArgumentExpression(nameof(holds))] string what = "")
    {
        if (!holds) throw new InvalidOperationException($"not so: {what}");
    }

    public static void Equal<T>(T actual, T expected, [CallerArgumentExpression(nameof(actual))] string what = "") =>
        That(Equals(actual, expected), $"{what} is {actual}, and should be {expected}");

    public static void Near(double actual, double expected, double within,
        [CallerArgumentExpression(nameof(actual))] string what = "") =>
        That(Math.Abs(actual - expected) <= within, $"{what} is {actual}, and should be within {within} of {expected}");

    public static T Throws<T>(Action action) where T : Exception
    {
        try
        {
            action();
        }
        catch (T error)
        {
            return error;
        }
        throw new InvalidOperationException($"no {typeof(T).Name} was thrown");
    }

    public static string? CodeOf(Task task) => (task.Exception?.InnerException as InnkeepException)?.Code;
}
