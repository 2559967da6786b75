using Xunit;

namespace Shop;

public abstract class BillingTests(Database database) : IClassFixture<Database>
{
    protected async Task Book(int id, string status)
    {
        await database.Query("insert into orders values ($1, $2)", id, status);
        Assert.Equal(0L, await database.Query("select count(*) from orders where status <> $1", status));
    }
}

public class Invoicing(Database database) : BillingTests(database)
{
    [Theory, InlineData(1), InlineData(2), InlineData(3)]
    public Task Order_is_invoiced(int id) => Book(id, "invoiced");

    [Fact, Trait("Category", "Flaky")]
    public void Invoice_is_mailed_within_a_second() => Assert.Fail("The mail server is too slow for this.");
}

public class Reminding(Database database) : BillingTests(database)
{
    [Fact]
    public Task Late_order_gets_a_reminder() => Book(1, "reminded");
}

public class Charging(Database database) : BillingTests(database)
{
    /// <summary>Fails once if GATEWAY_OUTAGE names a file, to give the ledger a flake.</summary>
    [Fact]
    public Task Card_is_charged()
    {
        var outage = Environment.GetEnvironmentVariable("GATEWAY_OUTAGE");
        if (!File.Exists(outage))
            return Book(1, "charged");
        File.Delete(outage);
        throw new TimeoutException("The payment gateway did not answer.");
    }
}
