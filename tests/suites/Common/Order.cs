namespace Order;

// Tests that depend on each other, for sweeps. Each project gives [Fixture] and [Check] its framework's meaning,
// and runs the classes in the order of their names. ORDER_FAULTS names a folder for the flake's memory; without it,
// nothing fails.

public static class World
{
    static readonly string? Faults = Environment.GetEnvironmentVariable("ORDER_FAULTS");

    public static readonly TaskCompletionSource Seeded = new(), Spoiled = new();

    /// <summary>Classes that a parallel framework is about to run, and that others may therefore wait for.</summary>
    public static string[] Coming { get; set; } = [];

    public static async Task<bool> Has(TaskCompletionSource deed, string doer)
    {
        if (Coming.Any(name => name.Contains(doer)))
            await deed.Task;
        return deed.Task.IsCompleted;
    }

    public static void Expect(bool condition, string message)
    {
        if (Faults is not null && !condition)
            throw new InvalidOperationException(message);
    }

    public static bool IsFirstTime()
    {
        var marker = Path.Combine(Faults ?? "", "flaked");
        if (Faults is null || File.Exists(marker))
            return false;
        File.WriteAllText(marker, "");
        return true;
    }
}

[Fixture]
public class Accounts
{
    [Check] public void Seeds() => World.Seeded.TrySetResult();
}

[Fixture]
public class Broken
{
    [Check] public void Fails() => World.Expect(false, "always");
    [Check] public void Flakes() => World.Expect(!World.IsFirstTime(), "only once");
}

[Fixture]
public class Culture
{
    [Check] public void Spoils() => World.Spoiled.TrySetResult();
}

[Fixture]
public class Invoices
{
    [Check] public void Stands() { }
    [Check] public async Task Needs() => World.Expect(await World.Has(World.Seeded, nameof(Accounts)), "no account");
}

[Fixture]
public class Prices
{
    [Check] public async Task Suffers() => World.Expect(!await World.Has(World.Spoiled, nameof(Culture)), "1,5");
}
